#pragma once

#include <functional>

#include "core/random.h"
#include "models/eigensystem.h"

// Random samples, and randomized linear algebra.
namespace hiergraph {

// Returns at most `max_count` of `items`, in random order.
std::vector<NodeId> draw_sample(std::vector<NodeId> items, Index max_count, std::uint64_t seed,
                                std::string_view purpose = "sample");

// Returns a matrix of independent standard normal values.
Matrix draw_normal_matrix(Index row_count, Index column_count, Random& random);

// Returns `x` minus the mean of each column.
Matrix center_columns(Matrix x);

// Returns `x` with column c multiplied by `factors[c]`.
Matrix scale_columns(Matrix x, std::span<const float> factors);

// Approximates the `count` eigenpairs of largest magnitude of a symmetric matrix by subspace iteration (Halko
// et al., 2011). `multiply` returns the product of that matrix with a matrix of `dimension` rows.
Eigensystem compute_leading_eigensystem(Index dimension, Index count,
                                        const std::function<Matrix(const Matrix&)>& multiply, Random& random);

}  // namespace hiergraph
