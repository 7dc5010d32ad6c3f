#include "models/levels/level_graph.h"

#include <algorithm>

#include "models/levels/edge_channels.h"

namespace hiergraph {

LevelGraph::LevelGraph(const Graph& graph, const Hierarchy& hierarchy, int gamma, double weight_unit,
                       const Arcs& arcs, std::vector<NodeId> order)
    : LevelOperators(graph.rows()),
      tree_(hierarchy, graph.rows(), std::move(order)),
      nodes_(subgraph(graph, tree_.node_of_row, tree_.row_of_node)) {
  const Graph groups = group_graph(graph, hierarchy, gamma);
  supers_ = subgraph(groups, tree_.group_of_super, tree_.super_of_group);
  super_node_infos_ = describe_super_nodes(tree_, groups, weight_unit);
  if (gamma == 0)
    std::ranges::for_each(supers_.values, [&](float& weight) { weight /= static_cast<float>(weight_unit); });
  for (float& weight : nodes_.values) weight = static_cast<float>(weight / weight_unit);
  if (arcs.channels) {
    const auto compute = [all = sequence(node_count())](const nn::Operator& lazy) {
      return nn::make_operator(lazy->select(all));
    };
    for (const nn::Operator& channel : arcs.channels->make_channels(tree_))
      channels_.push_back(compute(channel));
    edge_summary_ = compute(arcs.channels->make_summary(tree_));
  } else if (arcs.matrix != nullptr) {
    std::vector<NodeId> rows = tree_.node_of_row;
    if (!arcs.nodes.empty()) renumber(rows, arcs.nodes);
    const SparseMatrix outgoing = arcs_along(nodes_, *arcs.matrix, rows);
    channels_ = {nn::make_operator(aggregation_matrix(outgoing, Aggregation::kMean)),
                 nn::make_operator(aggregation_matrix(transpose(outgoing), Aggregation::kMean))};
  }
  if (depth() == 0) return;
  children_ = nn::make_operator(members_of(tree_.finest, tree_.super_count()));
  carry_ = nn::make_operator(carry_matrix(tree_.parent, tree_.divisors));
  ancestors_ = nn::make_operator(tree_.ancestors(sequence(node_count())));
}

LevelOperators::Within LevelGraph::make_within(Aggregation kind) const {
  const bool symmetric = kind != Aggregation::kMean;
  return {nn::make_operator(aggregation_matrix(nodes_, kind), symmetric),
          nn::make_operator(aggregation_matrix(supers_, kind), symmetric)};
}

}  // namespace hiergraph
