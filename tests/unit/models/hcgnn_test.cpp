#include "models/hcgnn.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "autograd/ops.h"
#include "clustering/clusterers.h"
#include "models/levels/level_graph.h"
#include "support/model_forms.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

HcgnnInput input_of(const LevelGraph& graph, const Matrix& features, bool sparse) {
  Matrix rows = select_rows(features.view(), graph.node_of_row());
  if (sparse) return {&graph, nn::make_operator(to_sparse(rows.view()))};
  return {&graph, {}, {std::make_shared<Matrix>(std::move(rows))}};
}

// tests/fixtures/make_hcgnn_parity.py wrote the case from the PyTorch model.
TEST(Hcgnn, OutputsAndGradientsAgreeWithPyTorch) {
  const auto fixture = nlohmann::json::parse(std::ifstream(FIXTURES "/hcgnn_parity.json"));
  const Matrix features = to_matrix(fixture["features"]), expected = to_matrix(fixture["outputs"]);
  const Hierarchy hierarchy = Hierarchy::from_memberships(fixture["memberships"]);
  ASSERT_GE(hierarchy.depth(), 2);
  const LevelGraph graph(build_graph(features.rows(), {fixture["sources"], fixture["targets"]}), hierarchy, 1,
                         1);
  Config config;
  config.width = static_cast<int>(expected.columns());

  for (const bool sparse : {false, true}) {
    nn::Weights weights, gradients;
    for (const auto& entry : fixture["weights"].items()) weights[entry.key()] = to_matrix(entry.value());
    gradients = weights;
    Matrix outputs = expected, loss(1, 1);
    nn::Tape tape;
    nn::Parameters parameters(tape, weights, 0);
    const nn::Var rows = record_hcgnn(tape, parameters, config, input_of(graph, features, sparse),
                                      {.outputs = 3, .unit_outputs = true})
                             .outputs;
    const nn::Var nodes = nn::gather_rows(tape, rows, graph.rows_of(sequence(features.rows())));
    nn::copy(tape, nodes, tape.external(outputs));
    nn::minimize_loss(tape, kernels::LossKind::kSoftmax, nodes,
                      nn::make_operator(selection(fixture["labels"].get<std::vector<NodeId>>(), 3)),
                      tape.external(loss));
    tape.backward();
    for (const auto& [name, weight] : parameters.all())
      nn::copy(tape, tape.gradient(weight), tape.external(gradients.at(name)));
    tape.plan_and_run();

    expect_near(outputs, expected, 1e-4);
    EXPECT_NEAR(loss[0][0], fixture["loss"].get<double>(), 1e-4);
    for (const auto& [name, gradient] : gradients) {
      SCOPED_TRACE(name);
      expect_near(gradient, to_matrix(fixture["gradients"].at(name)), 1e-4);
    }
  }
}

class EachForm : public testing::TestWithParam<ModelForm> {
 protected:
  EachForm() {
    config_ = make_config(GetParam());
    config_.dropout = 0.2;
  }

  Recording model(const LevelGraph& graph, bool sparse, const HcgnnPass& pass) const {
    return [=, this, input = input_of(graph, features_, sparse)](nn::Tape& tape, nn::Parameters& parameters) {
      return record_hcgnn(tape, parameters, config_, input, pass).outputs;
    };
  }

  Matrix outputs(const LevelGraph& graph, bool sparse, std::optional<std::span<const NodeId>> rows) {
    return evaluate(model(graph, sparse, {.outputs = 3, .wanted_rows = rows}), weights_,
                    kernels::LossKind::kSquared, cpu)
        .outputs;
  }

  Config config_;
  nn::Weights weights_;
  const Graph graph_ = random_graph(40, 55, 1);
  const Matrix features_ = random_matrix(40, 9, 2);
  const LevelGraph levels_{graph_, louvain(graph_, {}), 1, 1}, flat_{graph_, {}, 1, 1};
  const std::vector<NodeId> some_rows_{2, 3, 17, 30, 39};
};

TEST_P(EachForm, GradientsMatchDifferences) {
  expect_right_gradients(model(levels_, true, {.outputs = 3, .training = true, .wanted_rows = some_rows_}),
                         kernels::LossKind::kSoftmax);
  expect_right_gradients(model(flat_, false, {.outputs = 3}), kernels::LossKind::kSquared);
}

TEST_P(EachForm, ShortcutsDoNotChangeTheFunction) {
  const Matrix all = outputs(levels_, false, std::nullopt);
  expect_near(outputs(levels_, true, std::nullopt), all, 1e-4);
  expect_near(outputs(levels_, true, some_rows_), select_rows(all.view(), some_rows_), 1e-4);
  expect_near(outputs(levels_, false, some_rows_), select_rows(all.view(), some_rows_), 1e-4);
}

TEST_P(EachForm, EdgeWeightsCountAndZeroIsNoEdge) {
  const auto with_first_edge = [&](std::optional<float> weight) {
    EdgeList edges{{1, 1, 2}, {2, 3, 3}, {1, 1, 1}};
    if (weight) {
      edges.add(0, 1);
      edges.weights.push_back(*weight);
    }
    return outputs(LevelGraph(build_graph(40, edges), {}, 1, 1), false, std::nullopt);
  };
  expect_near(with_first_edge(0), with_first_edge(std::nullopt), 0);
  const Matrix light = with_first_edge(1), heavy = with_first_edge(5);
  EXPECT_FALSE(std::ranges::equal(light.row(1), heavy.row(1)));
}

INSTANTIATE_TEST_SUITE_P(Hcgnn, EachForm, list_model_forms(), format_model_form);

TEST(LevelGraph, GammaIsTheLeastCountOfEdgesThatJoinsSuperNodes) {
  const Graph graph =
      build_graph(6, {{0, 2, 4, 0, 1, 3}, {1, 3, 5, 2, 3, 4}});  // two edges, then one, between pairs
  const Hierarchy pairs = Hierarchy::from_memberships({{0, 0, 1, 1, 2, 2}});
  EXPECT_EQ(edge_count(LevelGraph(graph, pairs, 1, 1).supers()), 2);
  EXPECT_EQ(edge_count(LevelGraph(graph, pairs, 2, 1).supers()), 1);
  EXPECT_EQ(edge_count(LevelGraph(graph, pairs, 3, 1).supers()), 0);
  EXPECT_THAT(LevelGraph(graph, pairs, 1, 1).supers().values, testing::Each(1));
}

}  // namespace
}  // namespace hiergraph::test
