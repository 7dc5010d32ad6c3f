#include "models/uhgr_prototypes.h"

#include <cmath>

#include "autograd/eager.h"
#include "autograd/ops.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

// With a prototype for each point, the Nystrom approximation is exact.
TEST(PrototypeLayer, KernelMapReproducesTheKernelOfItsTrainingPoints) {
  constexpr Index kPointCount = 12;
  const Matrix points = random_matrix(kPointCount, 30, 1);
  const PrototypeLayer layer("layer", 30, 20, 0);
  nn::Weights weights;
  layer.draw_weights(weights, 1);
  layer.fit_weights(weights, points, 1);
  layer.fit_kernel_map(weights);

  Matrix moments = nn::moments_of(points), centered = points;
  std::ranges::fill(moments.row(1), 1.0F);
  nn::standardise(centered, moments);
  const Matrix directions = nn::unit_rows(centered), features = layer.apply_kernel_map(weights, points);
  Matrix expected = nn::multiply(directions, nn::transposed(directions));
  for (Index row = 0; row < kPointCount; ++row) {
    for (float& value : expected.row(row)) value = std::exp(2 * (value - 1));
  }
  expect_near(nn::multiply(features, nn::transposed(features)), expected, 2e-3);
}

}  // namespace
}  // namespace hiergraph::test
