#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"

namespace hiergraph {

// More than any clusterer makes of a graph that fits in memory.
inline constexpr Index kMaxLevels = 32;

// Nested partitions, from fine to coarse. Level 0 groups the nodes, and each later level groups the groups
// of the one before. In a collection, a graph whose hierarchy has ended is in no group of the later levels.
struct Hierarchy {
  std::vector<Partition> levels;

  Index depth() const { return std::ssize(levels); }

  // For each level, the group of each node.
  std::vector<std::vector<NodeId>> memberships() const;

  // The number of nodes, then the number of groups at each level.
  std::vector<Index> sizes(Index nodes) const;

  // The nodes by top group, then by each finer one, then by number.
  std::vector<NodeId> community_order(Index nodes) const;

  // The inverse of `memberships`. Labels need not be consecutive, but must be nested.
  static Hierarchy from_memberships(const std::vector<std::vector<NodeId>>& memberships);

  // Node i of the result is `nodes[i]`.
  Hierarchy restricted_to(std::span<const NodeId> nodes) const;
};

// The graph of the groups: an edge weighs as much as those that run between its two groups.
// With `counts`, each edge of positive weight weighs 1. Rows are not sorted.
Graph contract(const Graph& graph, const Partition& groups, bool counts = false);

// Newman's modularity, where each node that is in no group counts as a group.
double modularity(const Graph& graph, std::span<const NodeId> group_of, double resolution = 1);

}  // namespace hiergraph
