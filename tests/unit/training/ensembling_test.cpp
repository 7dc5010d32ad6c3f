#include "training/ensembling.h"

#include "support/support.h"

namespace hiergraph::test {
namespace {

// The truth is zero, so each prediction is its own error.
std::vector<double> fit_weights_to_errors(const std::vector<Matrix>& errors) {
  return fit_ensemble_weights(errors, to_sparse(Matrix(errors[0].rows(), 1).view()), 0);
}

Matrix make_errors(Index row_count, float scale, int seed) {
  Matrix errors = random_matrix(row_count, 1, seed);
  for (Index row = 0; row < row_count; ++row) errors[row][0] *= scale;
  return errors;
}

TEST(EnsembleWeights, AreInverseToTheVariancesOfIndependentErrors) {
  const auto weights =
      fit_weights_to_errors({make_errors(4000, 1, 1), make_errors(4000, 2, 2), make_errors(4000, 30, 3)});
  EXPECT_NEAR(weights[0], 0.8, 0.05);
  EXPECT_NEAR(weights[1], 0.2, 0.05);
  EXPECT_EQ(weights[2], 0);
}

TEST(EnsembleWeights, KeepEquallyGoodModelsOnFewRows) {
  for (const double weight : fit_weights_to_errors({make_errors(15, 1, 1), make_errors(15, 1, 2)}))
    EXPECT_GT(weight, 0.2);
}

}  // namespace
}  // namespace hiergraph::test
