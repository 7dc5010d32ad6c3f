#include "models/trees/relation_columns.h"

#include <cmath>

#include "support/typed_graphs.h"

namespace hiergraph::test {
namespace {

TEST(EdgeAggregator, KeepsDirectionsRepeatedEdgesAndNegativeValues) {
  TypedGraph graph(3, 2);
  graph.add_edge(0, 1, 0);
  graph.add_edge(0, 1, 0);
  graph.add_edge(0, 2, 1);
  graph.add_edge(2, 0, 0);
  graph.set_edge_feature({-1, -3, 2, 0.5});
  const EdgeGroups edges(graph.data, graph.encoding);
  std::vector<NodeId> groups;
  edges.for_each_group(0, [&](NodeId group) { groups.push_back(group); });
  EXPECT_THAT(groups, testing::ElementsAre(0, 1, 2, 3, 5, 6, 7, 8));

  EdgeAggregator aggregator(edges);
  const auto expect_statistics = [&](NodeId group, float count, float sum, float min, float max) {
    const std::vector<float> expected{std::log1p(count),           0,   std::asinh(sum),
                                      count > 0 ? sum / count : 0, min, max};
    EXPECT_THAT(std::vector(std::from_range, aggregator.compute_statistics(0, group)),
                testing::Pointwise(testing::FloatNear(1e-6F), expected));
  };
  expect_statistics(0, 2, -4, -3, -1);     // the first relation, outgoing
  expect_statistics(1, 1, 0.5, 0.5, 0.5);  // incoming
  expect_statistics(4, 0, 0, 0, 0);        // the second relation, incoming
  expect_statistics(8, 4, -1.5, -3, 2);    // all edges
}

TEST(RelationColumns, RankTheInformativeRelationFirstAmongHundreds) {
  constexpr NodeId kNodeCount = 400, kRelationCount = 300;
  TypedGraph graph(2 * kNodeCount, kRelationCount);
  Random random(0, "edges");
  Matrix targets(kNodeCount, 1);
  for (NodeId v = 0; v < kNodeCount; ++v) {
    for (int i = 0; i < 10; ++i)
      graph.add_edge(v, kNodeCount + random.below(kNodeCount), 1 + random.below(kRelationCount - 1));
    targets[v][0] = static_cast<float>(v % 2);
    if (v % 2 == 1) graph.add_edge(v, kNodeCount, 0);
  }
  const EdgeGroups edges(graph.data, graph.encoding);
  const Matrix node_values = random_matrix(2 * kNodeCount, 2, 1);
  nn::Weights weights;
  fit_relation_columns(edges, node_values, sequence(kNodeCount), targets, 0, weights);
  EXPECT_EQ(count_relation_columns(weights), kMaxRelationColumns);
  const Matrix columns = compute_relation_columns(edges, node_values, sequence(kNodeCount), weights);
  for (NodeId v = 0; v < kNodeCount; ++v) EXPECT_EQ(columns[v][0] != 0, v % 2 == 1);

  weights.begin()->second[0][0] = static_cast<float>(edges.group_count());
  EXPECT_THAT([&] { compute_relation_columns(edges, node_values, sequence(1), weights); },
              refuses_with("corrupt"));
}

}  // namespace
}  // namespace hiergraph::test
