#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace hiergraph {

// A SimHash (Charikar, 2002) of a graph's edge set: the signs of random projections. Each bit depends on many
// edges and there is about one bit for two edges, so it estimates the overlap with another graph but cannot
// confirm any one edge.
struct EdgeSketch {
  Index edge_count = 0;
  std::vector<std::uint64_t> signs{};
  // Model files of format 1 have the smallest hashes of the edges instead.
  std::vector<std::uint64_t> min_hashes{};

  static EdgeSketch compute(const Dataset& data);

  bool is_empty() const { return signs.empty() && min_hashes.empty(); }

  // Estimates the fraction of the sketched edges that `data` has; it is 0 unless significant. `stored_of` is
  // kNone for the nodes that the sketched graph lacked, and `known_edge_count` counts the edges among the
  // others.
  // `has_same_nodes` says that ids or features show the known nodes to be the same entities.
  double estimate_overlap(const Dataset& data, std::span<const NodeId> stored_of, Index known_edge_count,
                          bool has_same_nodes) const;
};

}  // namespace hiergraph
