#include "models/uhgr.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/support.h"

namespace hiergraph::test {
namespace {

Config small_model(Index width, Index clusters, Index top_clusters) {
  Config config;
  config.layers = 1;
  config.steps = 0;
  config.width = static_cast<int>(width);
  config.clusters = static_cast<int>(clusters);
  config.top_clusters = static_cast<int>(top_clusters);
  return config;
}

FeatureMatrix either(const Matrix& features, bool sparse) {
  return sparse ? FeatureMatrix(to_sparse(features.view())) : features;
}

Recording loss_of(const Config& config, const GraphBatch& batch, const std::vector<NodeId>& shuffle) {
  return [&](nn::Tape& tape, nn::Parameters& parameters) {
    return Uhgr(tape, parameters, config, batch, Uhgr::Mode::kTraining).record_loss(shuffle);
  };
}

// tests/fixtures/make_uhgr_parity.py wrote the case from the PyTorch model.
TEST(Uhgr, LossAndGradientsAgreeWithPyTorch) {
  const auto fixture = nlohmann::json::parse(std::ifstream(FIXTURES "/uhgr_parity.json"));
  const Matrix features = to_matrix(fixture["features"]);
  nn::Weights weights;
  for (const auto& entry : fixture["weights"].items()) weights[entry.key()] = to_matrix(entry.value());
  const Matrix& first = weights.at("pool1.weights");
  const Config config = small_model(first.rows(), first.columns(), weights.at("pool2.weights").columns());
  const std::vector<NodeId> shuffle = fixture["shuffle"];

  for (const bool sparse : {false, true}) {
    const GraphBatch batch(build_graph(features.rows(), {fixture["sources"], fixture["targets"]}),
                           {0, features.rows()}, either(features, sparse), 1);
    const Evaluation result = evaluate(loss_of(config, batch, shuffle), weights, std::nullopt, cpu);
    EXPECT_NEAR(result.loss, fixture["loss"].get<double>(), 1e-4);
    ASSERT_EQ(result.gradients.size(), fixture["gradients"].size());
    for (const auto& [name, gradient] : result.gradients) {
      SCOPED_TRACE(name);
      expect_near(gradient, to_matrix(fixture["gradients"].at(name)), 1e-4);
    }
  }
}

// Graphs of 12, 1, 0 and 17 nodes.
Graph collection() {
  EdgeList edges;
  Random random(1, "collection");
  for (const auto& [first, size] : {std::pair(0, 12), {13, 17}}) {
    for (int i = 0; i < 2 * size; ++i) {
      const NodeId source = first + random.below(size);
      edges.add(source, first + random.below(size));
    }
  }
  return build_graph(30, edges);
}

TEST(Uhgr, GradientsOfABatchMatchDifferences) {
  const GraphBatch batch(collection(), {0, 12, 13, 13, 30}, random_matrix(30, 5, 1), 1);
  const std::vector<NodeId> no_shuffle;
  for (const EncoderKind encoder : {EncoderKind::kGat, EncoderKind::kGin}) {
    SCOPED_TRACE(static_cast<int>(encoder));
    Config config = small_model(6, 4, 2);
    config.encoder = encoder;
    config.layers = 2;
    config.steps = 2;
    config.cohesion = 1;
    config.dropout = 0.2;
    expect_right_gradients(loss_of(config, batch, no_shuffle), std::nullopt);
  }
}

TEST(GraphBatch, CoveredEdgesAndTheirTransposeMakeTheAdjacency) {
  const Graph graph = random_graph(40, 70, 1);
  const GraphBatch batch(graph, {0, 40}, random_matrix(40, 2, 1), 1);
  const SparseMatrix half =
      select_rows(batch.covered_edges->matrix(), positions_in(batch.cover->matrix().indices, 40));
  Matrix both = to_dense(half);
  for (NodeId v = 0; v < 40; ++v) half.for_each(v, [&](NodeId u, float weight) { both[u][v] += weight; });
  expect_near(both, to_dense(graph), 0);
  EXPECT_LT(batch.cover->matrix().rows(), 28);
}

}  // namespace
}  // namespace hiergraph::test
