#pragma once

#include <span>
#include <vector>

#include "clustering/hierarchy.h"
#include "models/levels/level_operators.h"

namespace hiergraph {

// A hierarchy, renumbered. Nodes become rows in the order of communities, so that neighbours are near in
// memory and, unless another order is given, each super node has one run of rows. The super nodes of all
// levels have one numbering of their own, in which each follows its children.
struct LevelTree {
  // `order`, if given, has the node of each row.
  LevelTree(const Hierarchy& hierarchy, Index nodes, std::vector<NodeId> order = {});

  Index depth;
  std::vector<NodeId> node_of_row, row_of_node;
  // A super node's group counts through the levels, from the finest.
  std::vector<NodeId> group_of_super{}, super_of_group{};
  std::vector<NodeId> finest{};    // the super node of each row, or kNone
  std::vector<NodeId> parent{};    // of each super node, or kNone
  std::vector<double> divisors{};  // of each super node: its children, and one for itself

  NodeId super_count() const { return static_cast<NodeId>(parent.size()); }

  // For each of these rows its super nodes, finest first; the values are zero.
  SparseMatrix ancestors(std::span<const NodeId> rows) const;
};

// Entry (t, s) is the share of what enters at super node s that reaches t: it is divided at s, and again at
// each ancestor.
SparseMatrix carry_matrix(std::span<const NodeId> parent, std::span<const double> divisors);

// The graphs of the groups of all levels, as one. Two groups are joined, with weight 1, when at least `gamma`
// edges of the level below run between them. With a `gamma` of 0, an edge has the total weight of those
// that it stands for. Rows are sorted.
Graph group_graph(const Graph& graph, const Hierarchy& hierarchy, int gamma);

// Returns an entry for each super node of `tree`. `groups` is the result of `group_graph`.
std::vector<SuperNodeInfo> describe_super_nodes(const LevelTree& tree, const Graph& groups,
                                                double weight_unit);

}  // namespace hiergraph
