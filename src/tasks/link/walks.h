#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <vector>

#include "core/accumulator.h"
#include "core/prefetch.h"
#include "dataset/pair_space.h"

namespace hiergraph {

// How many edges one step of a walk may follow, so that walks from all nodes take about linear time.
inline Index walk_budget(Index nodes) { return std::clamp<Index>(400'000'000 / nodes, 1200, 4000); }

// Calls `expand(v, from[v] * share(v))` for the nodes v of `from` with the largest such values, until their
// rows have `budget` edges in all.
template <class Share, class Expand>
void expand_within_budget(const Graph& graph, const Accumulator& from, Index budget, Share share,
                          Expand expand) {
  constexpr int kBuckets = 64;
  // By halves, from the exponent of a float.
  const auto bucket_of = [](float sent) {
    return std::clamp(127 + 8 - static_cast<int>(std::bit_cast<std::uint32_t>(sent) >> 23), 0, kBuckets - 1);
  };
  std::array<Index, kBuckets> edges{};
  for (const NodeId v : from.keys()) {
    if (graph.row_size(v) <= budget) edges[bucket_of(from[v] * share(v))] += graph.row_size(v);
  }
  int last = 0;  // the bucket in which the budget runs out
  Index left = budget;
  while (last < kBuckets && edges[last] <= left) left -= edges[last++];

  // Each row is expanded a few rows after its prefetch.
  constexpr std::size_t kDelay = 8;
  std::array<std::pair<NodeId, float>, kDelay> pending{};
  std::size_t count = 0;
  for (const NodeId v : from.keys()) {
    const float sent = from[v] * share(v);
    const int bucket = bucket_of(sent);
    if (bucket > last || graph.row_size(v) > (bucket == last ? left : budget)) continue;
    if (bucket == last) left -= graph.row_size(v);
    prefetch(graph.indices.data() + graph.offsets[v], 2);
    if (count >= kDelay) std::apply(expand, pending[count % kDelay]);
    pending[count++ % kDelay] = {v, sent};
  }
  for (std::size_t i = count - std::min(count, kDelay); i < count; ++i)
    std::apply(expand, pending[i % kDelay]);
}

// to[u] = the sum over v of from[v] * share(v) * weight(v, u), within `budget` edges.
template <class Share>
void walk_step(const Graph& graph, const Accumulator& from, Accumulator& to, Index budget, Share share) {
  to.clear();
  expand_within_budget(graph, from, budget, share, [&](NodeId v, float sent) {
    graph.for_each(v, [&](NodeId u, float weight) { to.add(u, sent * weight); });
  });
}

// A graph, and what random walks on it need.
struct WalkGraph {
  Graph graph;
  std::vector<float> inverse_strengths;  // 0 for a node with no weight

  explicit WalkGraph(Graph edges);
};

// The random walks from one node at a time.
class Walks {
 public:
  // If `first_step` is set, the first step follows one of its edges, drawn uniformly. It must be a subgraph.
  Walks(const WalkGraph& graph, int length, Index budget, const Graph* first_step = nullptr);

  void start_at(NodeId source);

  // Where a walk of this many steps ends, and how likely.
  const Accumulator& ends(int steps) const { return ends_[steps - 1]; }

  // (D^-1/2 A D^-1/2)^steps between the source and `target`, on a logarithmic scale that starts at 0.
  float feature(int steps, NodeId target) const {
    const float probability = ends(steps)[target];
    return probability == 0 ? 0
                            : std::log(1 + 1e5F * probability *
                                               std::sqrt(graph_.inverse_strengths[target] / source_share_));
  }

 private:
  const WalkGraph& graph_;
  Index budget_;
  const Graph* first_step_;
  NodeId source_ = kNone;
  float source_share_ = 0;
  std::vector<Accumulator> ends_;
};

// The neighbours that one node at a time shares with others. The graph's rows must be sorted.
class SharedNeighbours {
 public:
  struct Counts {
    float count = 0;
    float adamic_adar = 0;  // the sum of 1 / log degree
  };

  explicit SharedNeighbours(const Graph& graph) : graph_(graph), marks_(graph.rows()) {}

  void start_at(NodeId source);
  Counts with(NodeId target) const;
  bool is_neighbour(NodeId v) const { return marks_[v] > 0; }

 private:
  const Graph& graph_;
  Accumulator marks_;
};

}  // namespace hiergraph
