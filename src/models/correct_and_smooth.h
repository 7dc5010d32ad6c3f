#pragma once

#include <span>
#include <vector>

#include "models/label_interpolation.h"

// Correct and Smooth (Huang et al., 2021) for any model. Predictions are probabilities or numbers, with a row
// for each node; `known` and `validation` hold labels on the same scale.
namespace hiergraph {

// Returns three candidates: `predictions`; their sum with the interpolated residuals of the nodes
// in `known` (Jia and Benson, 2020); and a smoothed copy of that sum.
std::vector<Matrix> compute_corrections(const Propagator& propagator, Matrix predictions,
                                        const NodeValues& known);

// Returns a 1 x candidate_count matrix of non-negative weights that minimise the squared error on
// `validation`. They are shrunk towards equal weights, the more so the fewer rows `validation` has.
Matrix fit_blend(std::span<const Matrix> candidates, const NodeValues& validation);

// Returns the weighted sum of `candidates`.
Matrix apply_blend(std::span<const Matrix> candidates, const Matrix& blend);

}  // namespace hiergraph
