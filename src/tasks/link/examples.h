#pragma once

#include <cstdint>
#include <vector>

#include "tasks/link/indexed_graph.h"

namespace hiergraph {

// Described pairs: hidden edges, and a sample of the non-edges that favors the retrieved candidates.
struct Examples {
  // The consecutive rows of one source.
  struct Group {
    NodeId source = kNone;
    Index begin = 0;
    Index edges_end = 0;
    Index sampled_end = 0;      // of the non-edges that were drawn at the rate that all sources share
    Index end = 0;              // of the further ones, which only sources with edges have
    float non_edge_weight = 1;  // that rate, divided by the number of all draws
  };

  Index feature_count = 0;
  std::vector<float> features;  // `feature_count` for each row
  // Minus the log of how often the pair would be drawn as a non-edge at the shared rate. Added to the
  // decoder's output in training, it undoes the sampling.
  std::vector<float> offsets;
  std::vector<Group> groups;

  Index size() const { return std::ssize(offsets); }
  Index count_edges() const;

  static Examples join(std::vector<Examples> parts);
};

struct ExampleSampling {
  Index max_edges = 0, max_sources = 0;  // beyond either, only a sample of the sources is used
  Index min_draws = 0;                   // of non-edges, for a source with hidden edges
  double rate = 0;                       // of non-edges for each source; 0 scales it with the hidden edges
};

// `hidden` are edges that `graph` lacks.
Examples draw_examples(const IndexedGraph& graph, const Graph& hidden, const ExampleSampling& sampling,
                       std::uint64_t seed);

}  // namespace hiergraph
