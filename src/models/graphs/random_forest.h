#pragma once

#include <cstdint>
#include <functional>

#include "autograd/parameters.h"

// Extremely randomized trees (Geurts et al., 2006) on wide sparse rows. All outputs share the trees.
namespace hiergraph {

struct RandomForestConfig {
  bool has_rare_targets = false;  // if so, a tree on a sample of the rows prefers those with unusual targets
  std::uint64_t seed = 0;
  // Polled between groups of trees. Training keeps the trees so far once it returns true. It may throw.
  std::function<bool()> should_stop = [] { return false; };
};

// Fits `targets`, which has a row for each of `rows` of `features`.
nn::Weights train_random_forest(const SparseMatrix& features, std::span<const NodeId> rows,
                                const Matrix& targets, const RandomForestConfig& config);

// Returns the mean targets of the leaves of each row. Throws InputError if `weights` is corrupt.
Matrix predict_random_forest(const nn::Weights& weights, const SparseMatrix& features, Index output_count);

// Returns up to `max_count` columns, in descending order of how much their splits reduced the squared error.
std::vector<NodeId> find_important_columns(const nn::Weights& weights, Index column_count, Index max_count);

// Returns these `columns` of `features`, in that order.
Matrix gather_columns(const SparseMatrix& features, std::span<const NodeId> rows,
                      std::span<const NodeId> columns);

}  // namespace hiergraph
