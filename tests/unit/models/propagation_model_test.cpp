#include "models/propagation_model.h"

#include "clustering/coarsening.h"
#include "core/parallel.h"
#include "evaluation/metrics.h"
#include "models/correct_and_smooth.h"
#include "models/label_spreading.h"
#include "models/learned_hierarchy.h"
#include "support/graphs.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

// A grid whose classes are vertical stripes. Feature 0 is the class plus noise, and the others are noise.
struct StripedGrid {
  Graph graph;
  Hierarchy hierarchy;
  std::vector<NodeId> classes, validation_nodes;
  FeatureMatrix features;
  SparseMatrix targets, labels;

  explicit StripedGrid(NodeId side, NodeId class_count = 3, Index feature_count = 4, NodeId label_stride = 7)
      : graph(make_grid(side)), hierarchy(coarsen_graph(graph, {})) {
    Matrix dense = random_matrix(graph.rows(), feature_count, 1);
    std::vector<NodeId> training_nodes;
    for (NodeId v = 0; v < graph.rows(); ++v) {
      classes.push_back(v % side * class_count / side);
      dense[v][0] += static_cast<float>(3 * classes[v]);
      if (v % label_stride < 2) (v % label_stride == 0 ? training_nodes : validation_nodes).push_back(v);
    }
    features = std::move(dense);
    targets = selection(classes, class_count);
    labels = labels_of(targets, training_nodes);
  }

  PropagationInput get_input(TargetKind kind = TargetKind::kClass) const {
    return {graph, features, hierarchy, labels, kind};
  }

  nn::Weights fit_model(Matrix* outputs = nullptr, TargetKind kind = TargetKind::kClass) const {
    return fit_propagation_model(get_input(kind), validation_nodes, select_rows(targets, validation_nodes), 0,
                                 outputs);
  }

  double compute_accuracy(const Matrix& outputs) const {
    EXPECT_TRUE(all_finite(outputs.view()));
    double hits = 0;
    for (NodeId v = 0; v < graph.rows(); ++v) hits += largest_column(outputs.row(v)) == classes[v] ? 1 : 0;
    return hits / graph.rows();
  }

  double compute_fitted_accuracy(TargetKind kind = TargetKind::kClass) const {
    return compute_accuracy(apply_propagation_model(fit_model(nullptr, kind), get_input(kind)));
  }
};

TEST(PropagationModel, AppliesAsItWasFittedAtAnyThreadCount) {
  const StripedGrid problem(48, 3, 4, 23);
  Matrix fitted, applied;
  with_threads(1, [&] { problem.fit_model(&fitted); });
  with_threads(4, [&] { applied = apply_propagation_model(problem.fit_model(), problem.get_input()); });
  expect_near(applied, fitted, 0);
  EXPECT_GT(problem.compute_accuracy(fitted), 0.93);
}

TEST(PropagationModel, WorksWithoutHierarchyValidationOrFeatures) {
  StripedGrid problem(24);
  problem.hierarchy = {};
  EXPECT_GT(problem.compute_fitted_accuracy(TargetKind::kMulti), 0.9);
  problem.validation_nodes.clear();
  EXPECT_GT(problem.compute_fitted_accuracy(), 0.9);
  problem.features = {};
  EXPECT_GT(problem.compute_fitted_accuracy(), 0.9);
}

TEST(PropagationModel, ProjectsWideFeatures) {
  StripedGrid problem(24, 3, 100);
  EXPECT_GT(problem.compute_fitted_accuracy(), 0.9);
  problem.features = to_sparse(std::get<Matrix>(problem.features).view());
  EXPECT_GT(problem.compute_fitted_accuracy(), 0.9);
}

TEST(PropagationModel, CompressesManyClasses) {
  StripedGrid problem(3);
  problem.graph = ring_of_cliques(80, 6);
  problem.hierarchy = coarsen_graph(problem.graph, {});
  problem.features = {};
  problem.classes = sequence(problem.graph.rows());
  for (NodeId& label : problem.classes) label /= 6;
  problem.targets = selection(problem.classes, 80);
  std::vector<NodeId> training_nodes = sequence(problem.graph.rows());
  std::erase_if(training_nodes, [](NodeId v) { return v % 6 != 2; });
  problem.labels = labels_of(problem.targets, training_nodes);
  problem.validation_nodes = training_nodes;
  for (NodeId& v : problem.validation_nodes) ++v;
  EXPECT_GT(problem.compute_fitted_accuracy(), 0.95);
}

TEST(PropagationModel, AppliesToANewGraphWithoutLabels) {
  StripedGrid unseen(30);
  unseen.labels = labels_of(unseen.targets, {});
  const nn::Weights weights = StripedGrid(24).fit_model();
  EXPECT_GT(unseen.compute_accuracy(apply_propagation_model(weights, unseen.get_input())), 0.7);
  unseen.features = Matrix(unseen.graph.rows(), 5);
  EXPECT_THROW(apply_propagation_model(weights, unseen.get_input()), InputError);
}

TEST(PropagationModel, FitsOneNumberOnAGraphWithoutEdges) {
  const Graph graph = build_graph(3, {});
  const SparseMatrix labels = selection(std::vector{0, kNone, kNone}, 1);
  Matrix outputs;
  fit_propagation_model({graph, Matrix(3, 2), {}, labels, TargetKind::kNumber}, {}, {.columns = 1}, 0,
                        &outputs);
  expect_near(outputs, to_matrix({{1}, {1}, {1}}), 1e-5);
}

TEST(LabelInterpolation, OutOfFoldRowsIgnoreTheirOwnLabels) {
  const Graph graph = make_grid(8);
  const Propagator propagator(graph, {});
  NodeValues known{sequence(40), random_matrix(40, 1, 1)};
  const auto interpolate_node_5 = [&] {
    return replace_with_out_of_fold(interpolate_labels(propagator, known, 100, 1), propagator, known, 100,
                                    1)[5][0];
  };
  const float expected = interpolate_node_5();
  known.values[5][0] += 10;
  EXPECT_EQ(interpolate_node_5(), expected);
}

TEST(CorrectAndSmooth, RemovesASmoothError) {
  const Graph graph = make_grid(20);
  Matrix truth = random_matrix(graph.rows(), 1, 1), predictions = truth;
  for (NodeId v = 0; v < graph.rows(); ++v) predictions[v][0] += v < 200 ? 1 : -1;
  std::vector<NodeId> order = sequence(graph.rows());
  Random(1, "split").shuffle(order);
  const NodeValues all{sequence(graph.rows()), truth};
  const std::vector<Matrix> candidates = compute_corrections(Propagator(graph, {}), predictions,
                                                             all.select_entries(std::span(order).first(150)));
  const Matrix corrected =
      apply_blend(candidates, fit_blend(candidates, all.select_entries(std::span(order).subspan(150, 100))));
  double squared_error = 0;
  for (const NodeId v : std::span(order).last(150))
    squared_error += std::pow(corrected[v][0] - truth[v][0], 2);
  EXPECT_LT(squared_error / 150, 0.15);
}

TEST(LearnedHierarchy, FollowsClassBoundaries) {
  const StripedGrid problem(30, 5);
  const auto count_mixed_nodes = [&](const Hierarchy& hierarchy) {
    const std::vector<NodeId> groups = hierarchy.memberships()[1];
    const SparseMatrix members = members_of(groups, hierarchy.levels[1].count);
    return std::ranges::count_if(sequence(problem.graph.rows()), [&](NodeId v) {
      return problem.classes[v] != problem.classes[members.indices_of(groups[v])[0]];
    });
  };
  EXPECT_LT(4 * count_mixed_nodes(learn_hierarchy(problem.graph, problem.features, problem.labels, {})),
            count_mixed_nodes(problem.hierarchy));
  EXPECT_EQ(learn_hierarchy(problem.graph, {}, {}, {}).levels, problem.hierarchy.levels);
}

}  // namespace
}  // namespace hiergraph::test
