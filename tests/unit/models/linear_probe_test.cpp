#include "models/linear_probe.h"

#include <cmath>

#include "support/support.h"

namespace hiergraph::test {
namespace {

// The target is a small difference of nearly equal columns, so the problem is badly conditioned. The row
// count selects the preconditioned solver.
TEST(FitProbe, RecoversALinearTargetFromManyCorrelatedRows) {
  constexpr Index kRowCount = 10'000;
  Matrix x = random_matrix(kRowCount, 4, 1);
  SparseMatrix targets{.columns = 1};
  for (Index row = 0; row < kRowCount; ++row) {
    targets.add(0, x[row][1] - x[row][2] + 1);
    targets.end_row();
    for (Index column = 1; column < 4; ++column) x[row][column] = x[row][0] + 0.02F * x[row][column];
  }
  TargetCoding coding;
  coding.kind = TargetKind::kNumber;
  const Probe probe = fit_probe({&x}, coding, targets, sequence(kRowCount), 1);
  expect_near(apply_probe(probe.weights, {&x}, 1), to_dense(targets), 0.01);
}

}  // namespace
}  // namespace hiergraph::test
