#include "models/randomized.h"

#include <algorithm>

#include "autograd/eager.h"

namespace hiergraph {

std::vector<NodeId> draw_sample(std::vector<NodeId> items, Index max_count, std::uint64_t seed,
                                std::string_view purpose) {
  Random(seed, purpose).shuffle(items);
  items.resize(std::min(std::ssize(items), max_count));
  return items;
}

Matrix draw_normal_matrix(Index row_count, Index column_count, Random& random) {
  Matrix matrix(row_count, column_count);
  for (Index row = 0; row < row_count; ++row)
    std::ranges::generate(matrix.row(row), [&] { return static_cast<float>(random.normal()); });
  return matrix;
}

Matrix center_columns(Matrix x) {
  const Matrix moments = nn::moments_of(x);
  for (Index row = 0; row < x.rows(); ++row)
    std::ranges::transform(x.row(row), moments.row(0), x[row], std::minus());
  return x;
}

Matrix scale_columns(Matrix x, std::span<const float> factors) {
  for (Index row = 0; row < x.rows(); ++row)
    std::ranges::transform(x.row(row), factors, x[row], std::multiplies());
  return x;
}

Eigensystem compute_leading_eigensystem(Index dimension, Index count,
                                        const std::function<Matrix(const Matrix&)>& multiply,
                                        Random& random) {
  constexpr int kIterationCount = 2;
  if (count >= dimension)
    return compute_eigensystem(multiply(to_dense(selection(sequence(dimension), dimension))));
  const auto orthonormalize = [](const Matrix& x) {
    return nn::multiply(x, compute_whitening(nn::multiply_transposed(x, x)));
  };
  Matrix basis = draw_normal_matrix(dimension, count, random);
  // The regularization of the first whitening leaves weak directions short, and the second restores them.
  for (int iteration = 0; iteration < kIterationCount; ++iteration)
    basis = orthonormalize(orthonormalize(multiply(basis)));
  Eigensystem system = compute_eigensystem(nn::multiply_transposed(basis, multiply(basis)));
  system.vectors = nn::multiply(basis, system.vectors);
  return system;
}

}  // namespace hiergraph
