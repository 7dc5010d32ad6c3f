#include "clustering/affinity.h"

#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(Affinity, WeakensEdgesBetweenDissimilarNodes) {
  const Graph path = build_graph(4, {{0, 1, 2}, {1, 2, 3}, {2, 2, 2}});
  const FeatureMatrix features = to_matrix({{0}, {0}, {1}, {1}});
  const Graph weighted = reweight_edges(path, features, fit_feature_metric(path, features), 1);
  EXPECT_FLOAT_EQ(weighted.values[find_edge(weighted, 0, 1)], 2);
  EXPECT_NEAR(weighted.values[find_edge(weighted, 1, 2)], 2 * std::exp(-3.0), 1e-5);
}

TEST(Affinity, IsSymmetricAndEqualForDenseAndSparseFeatures) {
  const Graph graph = random_graph(50, 200, 1);
  const SparseMatrix sparse = random_sparse(50, 20, 0.3, 2);
  const Matrix metric = fit_feature_metric(graph, sparse);
  const Graph weighted = reweight_edges(graph, sparse, metric);
  EXPECT_EQ(weighted, transpose(weighted));
  EXPECT_EQ(weighted, reweight_edges(graph, to_dense(sparse), metric));
}

TEST(Affinity, KeepsTheWeightsWithoutInformativeFeatures) {
  const Graph graph = random_graph(20, 60, 1);
  for (const FeatureMatrix& features : {FeatureMatrix(), FeatureMatrix(Matrix(20, 3))})
    EXPECT_EQ(reweight_edges(graph, features, fit_feature_metric(graph, features)), graph);
}

TEST(Affinity, LabelsRaiseTheWeightOfPredictiveColumns) {
  const Matrix features = random_matrix(200, 2, 1);
  std::vector<NodeId> classes(200, kNone);
  for (NodeId v = 0; v < 100; ++v) classes[v] = features[v][1] > 0 ? 1 : 0;
  const Matrix metric = fit_feature_metric(random_graph(200, 800, 2), features, selection(classes, 2));
  EXPECT_GT(metric[0][1], 5 * metric[0][0]);
}

}  // namespace
}  // namespace hiergraph::test
