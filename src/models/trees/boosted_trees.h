#pragma once

#include <cstdint>
#include <functional>

#include "autograd/parameters.h"
#include "models/trees/tree_table.h"

namespace hiergraph {

struct BoostingConfig {
  TreeLayout layout;
  kernels::LossKind loss = kernels::LossKind::kSquared;
  std::uint64_t seed = 0;
  // Polled before each round, from any thread. Training keeps the best trees so far once it returns true. It
  // may throw.
  std::function<bool()> should_stop = [] { return false; };
  // Whether each booster also gets the columns that split its gradient best. Among many columns, a random
  // sample would rarely have the few that matter.
  bool screens_columns = false;
  // The number of rounds if there are no validation rows, or -1 for a typical one.
  Index round_count = -1;
  std::vector<NodeId> columns{};  // unless it is empty, the trees use only these and the score blocks
  bool has_trees = true;          // otherwise the model is only the linear blend of the score blocks
};

// Adds the model to `weights`. Training stops when the loss on `validation` no longer falls, or after
// `config.round_count` rounds if `validation` has no rows. Returns the number of rounds that were kept.
Index train_boosted_trees(const BoostingRows& training, const BoostingRows& validation,
                          const BoostingConfig& config, nn::Weights& weights);

double estimate_boosting_seconds(Index row_count, Index output_count);

// Returns the margins of the rows of `features`. Throws InputError if `weights` is corrupt.
Matrix predict_boosted_trees(const nn::Weights& weights, const Matrix& features, const TreeLayout& layout);

}  // namespace hiergraph
