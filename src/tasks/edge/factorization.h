#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace hiergraph {

// Approximates target t of the edge (u, v) by
//   source_biases[u][t] + target_biases[v][t] + source_factors[u] . (block t of target_factors[v]).
// Each matrix has a row for each node, which is zero for a node with too few labels.
struct Factorization {
  static constexpr Index kRank = 12;

  Matrix source_biases, target_biases, source_factors, target_factors;
};

// `targets` has a centered row for each of `edges`. The factors are fitted by variational Bayes (Lim and Teh,
// 2007), which estimates the noise and the scale of each factor, so no penalty needs tuning.
Factorization factorize_labels(Index node_count, const EdgeList& edges, Matrix targets, std::uint64_t seed);

}  // namespace hiergraph
