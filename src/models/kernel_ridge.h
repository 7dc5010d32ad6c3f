#pragma once

#include <cstdint>
#include <string>

#include "autograd/parameters.h"

// Ridge regression with a Laplace kernel on a bounded number of landmark rows (Williams and Seeger, 2001).
namespace hiergraph {

// Fits `targets` to the rows of `inputs`. The scale of each input column is learned from the gradients of
// earlier fits, as in a recursive feature machine (Radhakrishnan et al., 2024). The leave-one-out error
// selects the penalty. Adds to `weights` matrices whose names start with `prefix`.
void fit_kernel_ridge(nn::Weights& weights, const std::string& prefix, const Matrix& inputs,
                      const Matrix& targets, std::uint64_t seed);

// Throws InputError if `weights` do not match the column counts.
Matrix apply_kernel_ridge(const nn::Weights& weights, const std::string& prefix, const Matrix& inputs,
                          Index output_count);

}  // namespace hiergraph
