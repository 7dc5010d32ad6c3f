#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/sparse.h"

namespace hiergraph {

// Returns a weight for each of `predictions`, which have a row for each row of `truth`. The weights are
// non-negative and sum to 1. They minimize the squared error of the weighted mean, which for probabilities is
// the Brier score. They are averaged over bootstrap samples, so that few rows give nearly equal weights to
// models that those rows cannot tell apart.
std::vector<double> fit_ensemble_weights(std::span<const Matrix> predictions, const SparseMatrix& truth,
                                         std::uint64_t seed);

}  // namespace hiergraph
