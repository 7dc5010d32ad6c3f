#pragma once

#include <cmath>

#include "graph/graph.h"

namespace hiergraph {

// How a node weighs its neighbours.
enum class Aggregation {
  kSymmetric,  // D^-1/2 (A + I) D^-1/2
  kMean,       // D^-1 A
  kSum,        // A + I
  kLogits,     // log A, for attention
};

inline bool is_looped(Aggregation kind) {
  return kind == Aggregation::kSymmetric || kind == Aggregation::kSum;
}

// Of a node whose edges weigh `strength` together.
inline double aggregation_scale(Aggregation kind, double strength) {
  return kind == Aggregation::kSymmetric ? 1 / std::sqrt(strength + 1) : 1 / strength;
}

inline double aggregation_entry(Aggregation kind, double own_scale, double other_scale, double weight) {
  if (kind == Aggregation::kSymmetric) return own_scale * other_scale * weight;
  if (kind == Aggregation::kMean) return own_scale * weight;
  return kind == Aggregation::kSum ? weight : std::log(weight);
}

// Edges of weight zero are left out.
SparseMatrix aggregation_matrix(const Graph& graph, Aggregation kind);

}  // namespace hiergraph
