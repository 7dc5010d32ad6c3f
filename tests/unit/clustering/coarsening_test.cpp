#include "clustering/coarsening.h"

#include "core/parallel.h"
#include "support/graphs.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

void expect_steady_ratio(const Graph& graph, double min_ratio) {
  const Hierarchy hierarchy = coarsen_graph(graph, {});
  ASSERT_GE(hierarchy.depth(), 1);
  for (const Partition& level : hierarchy.levels) {
    const SparseMatrix members = members_of(level.group_of, level.count);
    EXPECT_EQ(members.entries(), std::ssize(level.group_of));
    for (NodeId group = 0; group < level.count; ++group) EXPECT_LE(members.row_size(group), 16);
    if (members.entries() < 50) continue;
    EXPECT_GE(members.entries(), min_ratio * level.count);
    EXPECT_LE(members.entries(), 4.3 * level.count);
  }
}

TEST(Coarsening, ShrinksEachLevelByASteadyRatio) {
  expect_steady_ratio(make_grid(40), 3.7);
  expect_steady_ratio(random_graph(2000, 8000, 1), 3.7);
}

TEST(Coarsening, GroupsTheLeavesOfAStar) {
  EdgeList edges;
  for (NodeId leaf = 1; leaf < 1000; ++leaf) edges.add(0, leaf);
  expect_steady_ratio(build_graph(1000, edges), 3.7);
}

TEST(Coarsening, ShrinksIsolatedNodesAndSmallComponents) {
  expect_steady_ratio(random_graph(2000, 600, 2), 2);
}

TEST(Coarsening, MakesNoLevelsWithoutEdgeWeight) {
  EXPECT_EQ(coarsen_graph(build_graph(0, {}), {}).depth(), 0);
  EXPECT_EQ(coarsen_graph(build_graph(20, {}), {}).depth(), 0);
  EXPECT_EQ(coarsen_graph(build_graph(20, {{0}, {1}, {0}}), {}).depth(), 0);
}

TEST(Coarsening, ContractsHeavyEdgesFirst) {
  EdgeList edges;
  for (NodeId v = 0; v < 64; ++v) {
    edges.add(v, (v + 1) % 64);
    edges.weights.push_back(v % 4 == 3 ? 0.01F : 1);
  }
  const std::vector<NodeId> groups = coarsen_graph(build_graph(64, edges), {}).levels[0].group_of;
  for (NodeId v = 0; v < 64; ++v) EXPECT_EQ(groups[v], v / 4);
}

TEST(Coarsening, DependsOnTheSeedButNotOnTheThreadCount) {
  const Graph graph = make_grid(110);
  Hierarchy serial, parallel;
  with_threads(1, [&] { serial = coarsen_graph(graph, {1}); });
  with_threads(4, [&] { parallel = coarsen_graph(graph, {1}); });
  EXPECT_EQ(serial.levels, parallel.levels);
  EXPECT_NE(serial.levels, coarsen_graph(graph, {2}).levels);
}

}  // namespace
}  // namespace hiergraph::test
