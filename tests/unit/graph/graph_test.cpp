#include "graph/graph.h"

#include "support/properties.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

using testing::ElementsAre;

TEST(BuildGraph, RepeatsAddUpAndTheLargerDirectionWins) {
  const EdgeList edges{{0, 1, 0, 0}, {1, 0, 1, 0}, {2, 4, 3, 9}};
  MergeCounts counts;
  EXPECT_THAT(build_graph(2, edges, {Merge::kSum, 0}, &counts).values, ElementsAre(5, 5));
  EXPECT_EQ(counts.repeats, 2);
  EXPECT_EQ(counts.self_loops, 1);
  EXPECT_THAT(build_graph(2, edges, {Merge::kMax}).values, ElementsAre(4, 4));
  EXPECT_THAT(build_graph(2, edges, {Merge::kCount}).values, ElementsAre(2, 2));
  EXPECT_EQ(build_graph(2, edges, {Merge::kSum, 5.5}, &counts).entries(), 0);
  EXPECT_EQ(counts.too_light, 1);
}

RC_GTEST_PROP(BuildGraph, IsSymmetricAndIgnoresTheOrderOfRows,
              (const std::vector<std::array<std::uint8_t, 3>>& rows)) {
  const auto build = [](const auto& begin, const auto& end) {
    EdgeList edges;
    for (auto row = begin; row != end; ++row) {
      edges.add((*row)[0] % 6, (*row)[1] % 6);
      edges.weights.push_back(static_cast<float>((*row)[2]) / 7);
    }
    return build_graph(6, edges, {Merge::kSum});
  };
  const Graph graph = build(rows.begin(), rows.end());
  RC_ASSERT(graph == build(rows.rbegin(), rows.rend()));
  RC_ASSERT(graph == transpose(graph));
}

}  // namespace
}  // namespace hiergraph::test
