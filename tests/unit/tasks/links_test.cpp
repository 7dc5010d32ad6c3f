#include <set>

#include "support/properties.h"
#include "support/support.h"
#include "tasks/link/baselines.h"
#include "tasks/link/evaluation.h"
#include "tasks/link/near_vectors.h"
#include "tasks/link/path_filter.h"
#include "tasks/link/spectral_filter.h"

namespace hiergraph::test {
namespace {

PairSpace space_of(const Graph& graph, std::vector<NodeType> types = {}) {
  Dataset data;
  data.graph = graph;
  if (!types.empty()) {
    data.node_sets.resize(3);
    data.edge_set = {.source_type = 1, .target_type = 2};
  }
  types.resize(graph.rows());
  data.set_node_types(std::move(types));
  return PairSpace(data);
}

RC_GTEST_PROP(PairSpace, DrawsDistinctNonEdgesOrAllThatThereAre, (std::uint32_t seed)) {
  const NodeId nodes = *rc::gen::inRange(2, 70);
  const Graph graph = random_graph(nodes, *rc::gen::inRange(0, 100), seed);
  const Index wanted = *rc::gen::inRange(0, 100);
  Random random(seed, "test");
  const std::vector<Pair> pairs = space_of(graph).draw_non_edges(graph, wanted, random);
  RC_ASSERT(std::ssize(std::set(pairs.begin(), pairs.end())) ==
            std::min(wanted, nodes * (nodes - 1) / 2 - edge_count(graph)));
  for (const Pair pair : pairs)
    RC_ASSERT(pair.source < pair.target && !has_edge(graph, pair.source, pair.target));
}

TEST(Walks, AreExactWithinTheBudgetAndBoundedPastIt) {
  const WalkGraph path(build_graph(4, {{0, 1, 2}, {1, 2, 3}}));
  Walks walks(path, 3, 100);
  walks.start_at(0);
  EXPECT_FLOAT_EQ(walks.ends(3)[1], 0.75);
  EXPECT_FLOAT_EQ(walks.ends(3)[3], 0.25);

  const WalkGraph dense(random_graph(500, 5000, 1));
  Walks bounded(dense, 3, 100);
  bounded.start_at(0);
  EXPECT_THAT(bounded.ends(3).keys().size(), testing::AllOf(testing::Gt(50U), testing::Le(100U)));
}

TEST(SharedNeighbours, AreTheSameFromEitherEndOfAHub) {
  EdgeList edges{{1, 1}, {2, 3}};
  for (NodeId leaf = 2; leaf < 60; ++leaf) edges.add(0, leaf);
  const Graph graph = build_graph(60, edges);
  SharedNeighbours shared(graph);
  for (const NodeId source : {0, 1}) {
    shared.start_at(source);
    EXPECT_EQ(shared.with(1 - source).count, 2);
    EXPECT_FLOAT_EQ(shared.with(1 - source).adamic_adar, 2 / std::log(2.0F));
  }
}

TEST(ScoreAgainstAll, LeavesOutKnownEdgesAndSharesTiedRanks) {
  // The source 0 is known to have 1 and 5. Of its non-neighbours, 2 scores above 5, and 3 ties with it.
  const Graph known = build_graph(6, {{0, 0}, {1, 5}});
  std::vector<NodeType> sides(6, 2);
  sides[0] = 1;
  const PairSpace space = space_of(known, sides);
  const PairRanker ranker(space, make_target_score_setup(space, known, {1, 9, 8, 5, 1, 5}));
  const Scores scores = score_against_all(ranker, known, std::vector<Pair>{{0, 5}}, 0);
  EXPECT_DOUBLE_EQ(scores.at("mrr"), (1.0 / 2 + 1.0 / 3) / 2);
  EXPECT_DOUBLE_EQ(scores.at("hits_at_10"), 1);
}

TEST(NearVectors, FindATwinAmongMany) {
  Matrix vectors = random_matrix(1000, 16, 1);
  for (NodeId v = 0; v < 1000; v += 2)
    std::ranges::transform(vectors.row(v), vectors[v + 1], [](float value) { return value + 0.01F; });
  const NearVectors index(std::make_shared<Matrix>(vectors), sequence(1000), 0, 12);
  for (NodeId v = 0; v < 100; v += 2) EXPECT_THAT(index.find(vectors.row(v), 10), testing::Contains(v + 1));
}

RC_GTEST_PROP(PathFilter, SumsOverAllPathsOfLengthThree, (std::uint32_t seed)) {
  const Graph graph = random_graph(20, 40, seed);
  const std::vector<float> damping = PathFilter::compute_damping(graph);
  PathFilter filter(graph, damping);
  for (const NodeId source : {0, 1}) {
    std::vector<double> expected(20);
    for (const NodeId first : graph.indices_of(source)) {
      for (const NodeId second : graph.indices_of(first)) {
        for (const NodeId third : graph.indices_of(second))
          expected[third] +=
              damping[third] / std::sqrt(graph.row_size(first)) / static_cast<double>(graph.row_size(second));
      }
    }
    filter.start_at(source);
    for (NodeId v = 0; v < 20; ++v) {
      const bool is_known = v == source || has_edge(graph, source, v);
      RC_ASSERT(std::abs(filter.get_response(v).linear - (is_known ? 0 : expected[v])) < 1e-4);
    }
  }
}

TEST(SpectralBasis, SeparatesTwoCliquesWithMoreColumnsThanNodes) {
  EdgeList edges;
  for (NodeId v = 0; v < 12; ++v) {
    for (NodeId u = v - v % 6; u < v; ++u) edges.add(v, u);
  }
  Dataset data =
      make_row_dataset("", "node", Strings::generate(12, [](Index v) { return std::to_string(v); }));
  data.graph = build_graph(12, edges);
  const SpectralBasis basis(data, PairSpace(data), data.graph, 16, 0);
  std::vector<float> signal(16);
  basis.add_vector(0, 1, signal);
  EXPECT_GT(basis.compute_response(signal, basis.measure_bands(signal), 1).scores[0], 0.01);
  EXPECT_NEAR(basis.compute_response(signal, basis.measure_bands(signal), 7).scores[1], 0, 1e-2);
}

}  // namespace
}  // namespace hiergraph::test
