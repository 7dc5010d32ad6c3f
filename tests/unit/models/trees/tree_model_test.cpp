#include "models/trees/tree_model.h"

#include <array>
#include <atomic>

#include "clustering/coarsening.h"
#include "core/parallel.h"
#include "evaluation/metrics.h"
#include "models/label_spreading.h"
#include "models/trees/tree_features.h"
#include "support/graphs.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

// A grid whose classes are horizontal bands, with random features. A third of the nodes are for training, a
// third for validation and a third for testing.
struct BandedGrid {
  Graph graph;
  Hierarchy hierarchy;
  FeatureMatrix features;
  std::vector<NodeId> classes;
  std::array<std::vector<NodeId>, 3> splits;
  SparseMatrix targets;
  TargetKind kind = TargetKind::kClass;
  bool propagates_labels = true;

  explicit BandedGrid(NodeId class_count = 3, NodeId side = 18)
      : graph(make_grid(side)),
        hierarchy(coarsen_graph(graph, {})),
        features(random_matrix(graph.rows(), 3, 1)) {
    Random random(0, "splits");
    for (NodeId v = 0; v < graph.rows(); ++v) {
      classes.push_back(v * class_count / graph.rows());
      splits[random.below(3)].push_back(v);
    }
    targets = selection(classes, class_count);
  }

  TreeTrainingResult train_model(const std::function<bool()>& should_stop = [] { return false; }) const {
    return train_tree_model(
        {graph, hierarchy, features, labels_of(targets, splits[0]), kind, propagates_labels},
        {splits[1], select_rows(targets, splits[1]), splits[2], should_stop});
  }

  Matrix predict_test_nodes(const nn::Weights& weights) const {
    return predict_tree_model(
        weights, {graph, hierarchy, features, labels_of(targets, splits[0]), kind, propagates_labels},
        splits[2]);
  }

  double compute_accuracy(const Matrix& outputs) const {
    double hit_count = 0;
    for (Index i = 0; i < outputs.rows(); ++i)
      hit_count += largest_column(outputs.row(i)) == classes[splits[2][i]] ? 1 : 0;
    return hit_count / static_cast<double>(outputs.rows());
  }
};

TEST(TreeModel, LearnsClassesAndLabelsFromNeighbours) {
  for (const TargetKind kind : {TargetKind::kClass, TargetKind::kMulti}) {
    for (const NodeId class_count : {2, 3}) {
      BandedGrid grid(class_count);
      grid.kind = kind;
      const TreeTrainingResult result = grid.train_model();
      EXPECT_EQ(result.outputs.columns(), class_count);
      EXPECT_GT(grid.compute_accuracy(result.outputs), 0.85);
      expect_near(grid.predict_test_nodes(result.weights), result.outputs, 0);
    }
  }
}

TEST(TreeModel, LearnsAStepFunctionWithoutEdgesOrLabelInput) {
  BandedGrid grid(1, 40);
  grid.graph = build_graph(grid.graph.rows(), EdgeList());
  grid.hierarchy = {};
  grid.kind = TargetKind::kNumber;
  grid.propagates_labels = false;
  for (NodeId v = 0; v < grid.graph.rows(); ++v)
    grid.targets.values[v] = std::abs(std::get<Matrix>(grid.features)[v][0]) > 0.7F ? 1 : -1;
  const TreeTrainingResult result = grid.train_model();
  double squared_error = 0;
  for (Index i = 0; i < result.outputs.rows(); ++i)
    squared_error += std::pow(result.outputs[i][0] - grid.targets.values[grid.splits[2][i]], 2);
  EXPECT_LT(squared_error / result.outputs.rows(), 0.15);
  grid.splits[0].clear();
  expect_near(grid.predict_test_nodes(result.weights), result.outputs, 0);
}

TEST(TreeModel, LearnsMoreClassesThanItHasOutputs) {
  BandedGrid grid(60, 30);
  grid.graph = ring_of_cliques(60, 15);
  grid.hierarchy = {};
  grid.features = {};
  const TreeTrainingResult result = grid.train_model([] { return true; });
  EXPECT_EQ(result.outputs.columns(), 60);
  EXPECT_GT(grid.compute_accuracy(result.outputs), 0.9);
}

TEST(TreeModel, TrainsOnOneLabelWithoutValidation) {
  BandedGrid grid;
  grid.splits[0].resize(1);
  grid.splits[1].clear();
  EXPECT_TRUE(all_finite(grid.train_model().outputs.view()));
}

TEST(TreeModel, PredictsOnAnotherGraph) {
  const BandedGrid larger(3, 24);
  EXPECT_GT(larger.compute_accuracy(larger.predict_test_nodes(BandedGrid().train_model().weights)), 0.85);
}

TEST(TreeModel, DoesNotDependOnTheThreadCount) {
  BandedGrid grid;
  grid.features = random_sparse(grid.graph.rows(), 200, 0.05, 1);
  grid.splits[1].clear();  // so that no tree is discarded
  std::array<TreeTrainingResult, 2> results;
  for (const int threads : {1, 2}) with_threads(threads, [&] { results[threads - 1] = grid.train_model(); });
  EXPECT_GT(results[0].round_count, 0);
  for (const auto& [name, matrix] : results[0].weights) expect_near(results[1].weights.at(name), matrix, 0);
  expect_near(results[1].outputs, results[0].outputs, 0);
}

TEST(TreeModel, StopsOrCancelsWhenAsked) {
  const BandedGrid grid;
  const TreeTrainingResult result = grid.train_model([] { return true; });
  EXPECT_EQ(result.round_count, 0);
  EXPECT_GT(grid.compute_accuracy(result.outputs), 0.85);
  std::atomic<int> poll_count = 0;
  EXPECT_THROW(grid.train_model([&] { return ++poll_count > 4 ? throw Interrupted() : false; }), Interrupted);
}

TEST(TreeModel, RejectsMissingAndMisshapenMatrices) {
  BandedGrid grid(60);
  grid.features = random_matrix(grid.graph.rows(), 70, 1);
  const nn::Weights weights = grid.train_model([] { return true; }).weights;
  for (const auto& [name, matrix] : weights) {
    nn::Weights corrupt = weights;
    corrupt[name] = Matrix(matrix.rows() + 1, matrix.columns());
    EXPECT_THAT([&] { grid.predict_test_nodes(corrupt); }, refuses_with(name));
    corrupt.erase(name);
    EXPECT_THAT([&] { grid.predict_test_nodes(corrupt); }, refuses_with(name));
  }
}

TEST(TreeFeatures, OwnLabelDoesNotReachOwnRow) {
  const BandedGrid grid;
  const std::vector<NodeId>& nodes = grid.splits[0];
  for (const bool propagates_labels : {false, true}) {
    TreeFeatureInput input{
        grid.graph,       grid.hierarchy, grid.features, nodes, random_matrix(std::ssize(nodes), 2, 1),
        propagates_labels};
    nn::Weights weights;
    Matrix before = fit_tree_features(input, nodes, weights).values;
    for (const Index row : {0, 17, 50}) {
      input.targets[row][0] += 5;
      const Matrix after = fit_tree_features(input, nodes, weights).values;
      EXPECT_TRUE(std::ranges::equal(after.row(row), before.row(row)));
      EXPECT_FALSE(std::equal(after[0], after[after.rows()], before[0]));
      before = after;
    }
  }
}

}  // namespace
}  // namespace hiergraph::test
