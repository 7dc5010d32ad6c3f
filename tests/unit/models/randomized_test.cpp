#include "models/randomized.h"

#include "autograd/eager.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(ComputeLeadingEigensystem, AgreesWithTheFullEigensystem) {
  const Matrix factor = random_matrix(5, 40, 1), gram = nn::multiply_transposed(factor, factor);
  const Eigensystem expected = compute_eigensystem(gram);
  for (const Index count : {8, 40}) {
    Random random(1, "test");
    const auto multiply = [&](const Matrix& x) { return nn::multiply(gram, x); };
    const Eigensystem actual = compute_leading_eigensystem(40, count, multiply, random);
    ASSERT_EQ(actual.vectors.columns(), count);
    for (Index i = 0; i < count; ++i)
      EXPECT_NEAR(actual.values[i], expected.values[i], 1e-3 * expected.values[0]);
    expect_near(multiply(actual.vectors), scale_columns(actual.vectors, actual.values), 1e-3);
  }
}

}  // namespace
}  // namespace hiergraph::test
