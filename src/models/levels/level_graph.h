#pragma once

#include <vector>

#include "models/levels/level_operators.h"
#include "models/levels/level_tree.h"

namespace hiergraph {

// The operators of a whole graph, held in memory, in the numbering of its LevelTree.
class LevelGraph : public LevelOperators {
 public:
  // Edge weights are divided by `weight_unit`. See `group_graph` for `gamma`, and LevelTree for `order`.
  LevelGraph(const Graph& graph, const Hierarchy& hierarchy, int gamma, double weight_unit,
             const Arcs& arcs = {}, std::vector<NodeId> order = {});

  Index depth() const { return tree_.depth; }
  const Graph& nodes() const { return nodes_; }
  const Graph& supers() const { return supers_; }

  const std::vector<NodeId>& node_of_row() const { return tree_.node_of_row; }
  std::vector<NodeId> rows_of(std::span<const NodeId> nodes) const {
    return select(tree_.row_of_node, nodes);
  }

 private:
  Within make_within(Aggregation kind) const override;

  LevelTree tree_;
  Graph nodes_, supers_;
};

}  // namespace hiergraph
