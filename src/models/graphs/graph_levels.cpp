#include "models/graphs/graph_levels.h"

#include <algorithm>

#include "clustering/hierarchy.h"
#include "core/random.h"
#include "core/sparse_rows.h"

namespace hiergraph {
namespace {

// An edge is the closer, the larger its weight is relative to the degrees of its endpoints.
Partition join_closest_neighbors(const Graph& graph, std::span<const std::uint64_t> colours) {
  const auto get_closeness = [&](Index v, NodeId u, double weight) {
    const double inverse_degrees =
        1 / static_cast<double>(graph.row_size(v)) + 1 / static_cast<double>(graph.row_size(u));
    return std::pair(weight * inverse_degrees, scramble(colours[v] + colours[u]));
  };
  std::vector<std::pair<double, std::uint64_t>> closest(graph.rows());
  for (NodeId v = 0; v < graph.rows(); ++v)
    graph.for_each(
        v, [&](NodeId u, float weight) { closest[v] = std::max(closest[v], get_closeness(v, u, weight)); });
  return connected_components(make_rows(graph.rows(), graph.rows(), [&](Index v, Graph& out) {
    graph.for_each(v, [&](NodeId u, float weight) {
      if (const auto closeness = get_closeness(v, u, weight);
          closeness == closest[v] || closeness == closest[u])
        out.add(u, 1);
    });
  }));
}

}  // namespace

std::vector<CoarseLevel> coarsen_graphs(const AttributedGraphs& input, int level_count) {
  std::vector<CoarseLevel> levels;
  std::vector<NodeId> graph_of = transpose(input.members).indices;
  std::vector<std::uint64_t> colours(graph_of.size());
  for (NodeId v = 0; v < std::ssize(colours); ++v) colours[v] = scramble(input.nodes.get_colour(v) + 1);
  while (std::ssize(levels) < level_count) {
    const Graph& graph = levels.empty() ? input.graph : levels.back().graph;
    const Partition groups = join_closest_neighbors(graph, colours);
    std::vector<NodeId> graph_of_group(groups.count);
    std::vector<std::uint64_t> group_colours(groups.count);
    for (NodeId v = 0; v < graph.rows(); ++v) {
      graph_of_group[groups.group_of[v]] = graph_of[v];
      group_colours[groups.group_of[v]] += scramble(colours[v]);
    }
    graph_of = std::move(graph_of_group);
    colours = std::move(group_colours);
    SparseMatrix members = members_of(graph_of, input.members.rows());
    std::vector<NodeId> positions = positions_in_rows(members);
    levels.push_back({members_of(groups.group_of, groups.count), contract(graph, groups, levels.empty()),
                      std::move(members), std::move(positions)});
  }
  return levels;
}

}  // namespace hiergraph
