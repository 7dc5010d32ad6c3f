#include "clustering/growth.h"

#include <algorithm>
#include <utility>

#include "core/accumulator.h"

namespace hiergraph {
namespace {

// Far from the known nodes a mixture would take in ever more of them.
constexpr Index kMaxInheritedEntries = 32;

// The new nodes that have a path to a known one, nearest first.
struct Frontier {
  std::vector<NodeId> order;
  std::vector<NodeId> distance;

  Frontier(const Graph& graph, std::span<const NodeId> stored_of) : distance(graph.rows(), kNone) {
    std::vector<NodeId> queue;
    for (NodeId v = 0; v < graph.rows(); ++v) {
      if (stored_of[v] == kNone) continue;
      distance[v] = 0;
      queue.push_back(v);
    }
    const Index known = std::ssize(queue);
    for (Index head = 0; head < std::ssize(queue); ++head) {
      const NodeId v = queue[head];
      graph.for_each(v, [&](NodeId u, float weight) {
        if (weight == 0 || distance[u] != kNone) return;
        distance[u] = distance[v] + 1;
        queue.push_back(u);
      });
    }
    order.assign(queue.begin() + known, queue.end());
  }

  bool is_nearer(NodeId u, NodeId v) const { return distance[u] != kNone && distance[u] < distance[v]; }
};

}  // namespace

Hierarchy extend_hierarchy(const Hierarchy& stored, const Graph& graph, std::span<const NodeId> stored_of) {
  if (stored.depth() == 0) return {};
  const Frontier frontier(graph, stored_of);
  const Partition& finest = stored.levels[0];

  // Each node takes all its groups from one stored node.
  std::vector<NodeId> model(stored_of.begin(), stored_of.end());
  Accumulator weights(finest.count + 1);
  const auto slot = [&](NodeId u) { return finest.group_of[model[u]] + 1; };  // 0 for no group
  for (const NodeId v : frontier.order) {
    graph.for_each(v, [&](NodeId u, float weight) {
      if (frontier.is_nearer(u, v)) weights.add(slot(u), weight);
    });
    NodeId best = kNone;
    for (const NodeId u : graph.indices_of(v)) {
      if (frontier.is_nearer(u, v) && (best == kNone || weights[slot(u)] > weights[slot(best)])) best = u;
    }
    model[v] = model[best];
    weights.clear();
  }

  const Partition components = connected_components(graph);
  std::vector<std::vector<NodeId>> memberships = stored.memberships();
  for (std::vector<NodeId>& groups : memberships) {
    std::vector<NodeId> extended(graph.rows());
    for (NodeId v = 0; v < graph.rows(); ++v) {
      extended[v] = model[v] != kNone ? groups[model[v]] : finest.count + components.group_of[v];
    }
    groups = std::move(extended);
  }
  return Hierarchy::from_memberships(memberships);
}

SparseMatrix stored_mixture(const Graph& graph, std::span<const NodeId> stored_of, Index stored_count) {
  const Frontier frontier(graph, stored_of);
  SparseMatrix rows = selection(stored_of, stored_count);
  std::vector<NodeId> row_of = sequence(graph.rows());
  Accumulator shares(stored_count);
  std::vector<std::pair<float, NodeId>> mixture;
  for (const NodeId v : frontier.order) {
    graph.for_each(v, [&](NodeId u, float weight) {
      if (!frontier.is_nearer(u, v)) return;
      const Index begin = rows.offsets[row_of[u]];
      for (Index e = begin; e < begin + std::min(rows.row_size(row_of[u]), kMaxInheritedEntries); ++e) {
        shares.add(rows.indices[e], weight * rows.values[e]);
      }
    });
    double total = 0;
    mixture.clear();
    shares.drain([&](NodeId stored, float share) {
      mixture.emplace_back(share, stored);
      total += share;
    });
    std::ranges::sort(mixture, std::greater());
    for (const auto& [share, stored] : mixture) rows.add(stored, total > 0 ? share / total : 0);
    row_of[v] = rows.rows();
    rows.end_row();
  }
  return select_rows(rows, row_of);
}

}  // namespace hiergraph
