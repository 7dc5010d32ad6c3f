#include "clustering/clusterers.h"
#include "clustering/local_moves.h"

namespace hiergraph {

Hierarchy louvain(const Graph& graph, const ClusterSettings& settings) {
  Random random(settings.seed, "louvain");
  ModularityProblem problem(graph, settings.resolution, settings.negative_edges);
  Hierarchy hierarchy;
  Graph coarse;
  while (hierarchy.depth() < kMaxLevels) {
    const NodeId nodes = problem.graph->rows();
    Partition communities = move_nodes(problem, {sequence(nodes), nodes}, random);
    if (communities.count == nodes) break;
    coarse = contract(*problem.graph, communities);
    problem.coarsen(communities, coarse);
    hierarchy.levels.push_back(std::move(communities));
  }
  return hierarchy;
}

}  // namespace hiergraph
