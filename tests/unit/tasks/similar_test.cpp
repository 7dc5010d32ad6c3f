#include "tasks/inference/similar.h"

#include <gmock/gmock.h>

namespace hiergraph::test {
namespace {

TEST(MostSimilar, TiesGoToTheSmallestRows) {
  Reporter reporter;
  const std::vector<NodeId> queries{3};
  EXPECT_THAT(most_similar(Matrix(3000, 2), queries, 4, 0, reporter).indices,
              testing::ElementsAre(0, 1, 2, 4));
}

}  // namespace
}  // namespace hiergraph::test
