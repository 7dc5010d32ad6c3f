#include "models/levels/level_tree.h"

#include <algorithm>

#include "core/sparse_rows.h"

namespace hiergraph {
namespace {

// The super nodes by their last row, with each after its children. A pass over them then meets each run of
// rows again while it is still cached. `parent` has its levels in order.
std::vector<NodeId> children_first(std::span<const NodeId> finest, std::span<const NodeId> parent) {
  std::vector<NodeId> last_row(parent.size());
  for (NodeId row = 0; row < std::ssize(finest); ++row) {
    if (finest[row] != kNone) last_row[finest[row]] = row;
  }
  for (NodeId s = 0; s < std::ssize(parent); ++s) {
    if (parent[s] != kNone) last_row[parent[s]] = std::max(last_row[parent[s]], last_row[s]);
  }
  return members_of(last_row, std::ssize(finest)).indices;
}

// In place, since the finest level of a large graph has a good part of its edges.
void keep_joined(Graph& counts, int gamma) {
  Index kept = 0;
  for (Index row = 0, e = 0; row < counts.rows(); counts.offsets[++row] = kept) {
    for (; e < counts.offsets[row + 1]; ++e) {
      if (counts.values[e] >= static_cast<float>(gamma)) counts.indices[kept++] = counts.indices[e];
    }
  }
  counts.indices.resize(kept);
  counts.values.assign(kept, 1);
  parallel_ranges(counts.rows(), 256, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row)
      std::sort(counts.indices.begin() + counts.offsets[row],
                counts.indices.begin() + counts.offsets[row + 1]);
  });
}

}  // namespace

LevelTree::LevelTree(const Hierarchy& hierarchy, Index nodes, std::vector<NodeId> order)
    : depth(hierarchy.depth()),
      node_of_row(order.empty() ? hierarchy.community_order(nodes) : std::move(order)),
      row_of_node(positions_in(node_of_row, nodes)) {
  if (depth == 0) return;
  finest = select(hierarchy.levels[0].group_of, node_of_row);
  for (Index level = 1; level < depth; ++level) {
    const auto next = static_cast<NodeId>(parent.size() + hierarchy.levels[level - 1].count);
    for (const NodeId group : hierarchy.levels[level].group_of)
      parent.push_back(group == kNone ? kNone : next + group);
  }
  parent.resize(parent.size() + hierarchy.levels.back().count, kNone);
  group_of_super = children_first(finest, parent);
  super_of_group = positions_in(group_of_super, super_count());
  parent = select(parent, group_of_super);
  divisors.assign(super_count(), 1);
  for (std::vector<NodeId>* supers : {&finest, &parent}) {
    for (NodeId& s : *supers) {
      if (s != kNone) ++divisors[s = super_of_group[s]];
    }
  }
}

SparseMatrix LevelTree::ancestors(std::span<const NodeId> rows) const {
  return make_rows(std::ssize(rows), super_count(), [&](Index i, SparseMatrix& out) {
    for (NodeId s = finest[rows[i]]; s != kNone; s = parent[s]) out.add(s, 0);
  });
}

SparseMatrix carry_matrix(std::span<const NodeId> parent, std::span<const double> divisors) {
  SparseMatrix reach{.columns = std::ssize(parent)};
  for (NodeId s = 0; s < reach.columns; ++s) {
    double share = 1;
    for (NodeId t = s; t != kNone; t = parent[t]) reach.add(t, share /= divisors[t]);
    reach.end_row();
  }
  return transpose(reach);
}

Graph group_graph(const Graph& graph, const Hierarchy& hierarchy, int gamma) {
  std::vector<Graph> levels;
  for (const Partition& level : hierarchy.levels) {
    levels.push_back(contract(levels.empty() ? graph : levels.back(), level, /*counts=*/gamma > 0));
    if (gamma > 0) keep_joined(levels.back(), gamma);
    if (gamma == 0) levels.back() = transpose(levels.back());  // sorts the rows
  }
  NodeId first = 0;
  for (Graph& level : levels) {
    for (NodeId& group : level.indices) group += first;
    first += level.rows();
  }
  return stack_rows(levels, first);
}

std::vector<SuperNodeInfo> describe_super_nodes(const LevelTree& tree, const Graph& groups,
                                                double weight_unit) {
  std::vector<SuperNodeInfo> infos(tree.super_count());
  for (const NodeId s : tree.finest) {
    if (s != kNone) ++infos[s].node_count;
  }
  const std::vector<double> strengths = row_sums(groups);
  for (NodeId s = 0; s < tree.super_count(); ++s) {
    infos[s].strength = static_cast<float>(strengths[tree.group_of_super[s]] / weight_unit);
    if (tree.parent[s] == kNone) continue;
    infos[tree.parent[s]].level = infos[s].level + 1;
    infos[tree.parent[s]].node_count += infos[s].node_count;
  }
  return infos;
}

}  // namespace hiergraph
