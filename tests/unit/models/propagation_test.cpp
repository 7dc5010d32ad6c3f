#include "models/propagation.h"

#include "autograd/eager.h"
#include "clustering/coarsening.h"
#include "core/parallel.h"
#include "support/graphs.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

// Iterates personalised PageRank to convergence.
Matrix iterate_diffusion(Graph walk, const Matrix& x, double reach) {
  const std::vector<double> degrees = row_sums(walk);
  for (NodeId v = 0; v < walk.rows(); ++v) {
    for (float& weight : walk.values_of(v)) weight = static_cast<float>(weight / degrees[v]);
  }
  const auto restart = static_cast<float>(1 / (1 + reach));
  Matrix current = x, next = x;
  for (int step = 0; step < 12 * (1 + reach); ++step) {
    nn::multiply(walk, current.view(), next.view(), 1 - restart, {.add = x.view(), .add_scale = restart});
    std::swap(current, next);
  }
  for (NodeId v = 0; v < walk.rows(); ++v) {
    if (degrees[v] == 0) std::ranges::copy(x.row(v), current[v]);
  }
  return current;
}

TEST(Propagator, MatchesConvergedFlatIterationAtLongReach) {
  const Graph graph = make_grid(30);
  const Matrix x = random_matrix(graph.rows(), 17, 1);
  expect_near(Propagator(graph, coarsen_graph(graph, {})).smooth(x, 300), iterate_diffusion(graph, x, 300),
              0.02);
}

TEST(Propagator, ConvergesWithAnyHierarchy) {
  const Graph graph = random_graph(300, 330, 1);  // has isolated nodes and small components
  const Matrix x = random_matrix(graph.rows(), 3, 2), expected = iterate_diffusion(graph, x, 400);
  std::vector<std::vector<NodeId>> partial = louvain(graph, {}).memberships();
  for (std::vector<NodeId>& groups : partial) std::fill_n(groups.begin(), 100, kNone);
  for (const Hierarchy& hierarchy : {Hierarchy(), louvain(graph, {}), Hierarchy::from_memberships(partial)})
    expect_near(Propagator(graph, hierarchy, 23).smooth(x, 400), expected, 0.02);
}

TEST(Propagator, KeepsTheRowsOfAGraphWithoutEdges) {
  for (const NodeId node_count : {0, 5}) {
    const Graph graph = build_graph(node_count, {});
    const Matrix x = random_matrix(node_count, 2, 1);
    expect_near(Propagator(graph, {}).smooth(x, 1000), x, 1e-3);
  }
}

TEST(Propagator, IgnoresTheScaleOfEdgeWeights) {
  const Graph graph = make_grid(12);
  const Hierarchy hierarchy = coarsen_graph(graph, {});
  const Matrix x = random_matrix(graph.rows(), 2, 1);
  for (const float scale : {1e-25F, 1e25F}) {
    Graph scaled = graph;
    for (float& weight : scaled.values) weight *= scale;
    expect_near(Propagator(scaled, hierarchy).smooth(x, 100), Propagator(graph, hierarchy).smooth(x, 100),
                1e-3);
  }
}

TEST(Propagator, InterpolatesLinearlyAlongAPath) {
  EdgeList edges;
  for (NodeId v = 0; v < 100; ++v) edges.add(v, v + 1);
  const Graph path = build_graph(101, edges);
  const Matrix values = Propagator(path, coarsen_graph(path, {}), 30)
                            .interpolate(std::vector{0, 100}, to_matrix({{0}, {1}}), 1e6, 100);
  for (NodeId v = 0; v <= 100; ++v) ASSERT_NEAR(values[v][0], v / 100.0, 0.005);
}

TEST(Propagator, GivesTheSameBytesAtAnyThreadCount) {
  const Graph graph = make_grid(70);
  const Matrix x = random_matrix(graph.rows(), 2, 1);
  const Propagator propagator(graph, coarsen_graph(graph, {}));
  Matrix serial, parallel;
  with_threads(1, [&] { serial = propagator.smooth(x, 500); });
  with_threads(4, [&] { parallel = propagator.smooth(x, 500); });
  expect_near(parallel, serial, 0);
}

}  // namespace
}  // namespace hiergraph::test
