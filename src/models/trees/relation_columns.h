#pragma once

#include <cstdint>
#include <span>

#include "autograd/parameters.h"
#include "models/trees/edge_groups.h"

// The trees' columns for relations and edge features. Each group of edges offers the statistics of
// EdgeAggregator and the neighbors' mean of each node column. The trees keep a bounded number of each kind:
// those that correlate most with the targets.
namespace hiergraph {

inline constexpr Index kMaxRelationColumns = 96;

// `node_values` has a row for each node, and `targets` one for each of `labelled_nodes`. Adds the selection
// to `weights`.
void fit_relation_columns(const EdgeGroups& edges, const Matrix& node_values,
                          std::span<const NodeId> labelled_nodes, const Matrix& targets, std::uint64_t seed,
                          nn::Weights& weights);

// Returns 0 if `weights` has no selection.
Index count_relation_columns(const nn::Weights& weights);

// Returns a row for each of `nodes`. The columns are in descending order of their correlation.
Matrix compute_relation_columns(const EdgeGroups& edges, const Matrix& node_values,
                                std::span<const NodeId> nodes, const nn::Weights& weights);

}  // namespace hiergraph
