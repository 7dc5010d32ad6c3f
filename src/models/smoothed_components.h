#pragma once

#include <cstdint>

#include "dataset/dataset.h"

namespace hiergraph {

// Weighs each column by its rarity, then scales each row to length 1.
SparseMatrix tf_idf(FeatureMatrix features);

// For a graph without features: each node is its own feature, and so is each of its communities.
SparseMatrix membership_features(NodeId nodes, std::span<const Partition> levels);

struct Smoothing {
  Index count = 0;  // of components, at most
  int steps = 0;
};

// For each node a unit vector: the leading principal components of `x` after smoothing over the graph.
Matrix smoothed_components(const Graph& graph, const SparseMatrix& x, const Smoothing& smoothing,
                           std::uint64_t seed);

}  // namespace hiergraph
