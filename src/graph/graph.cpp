#include "graph/graph.h"

#include <algorithm>
#include <cfloat>
#include <numeric>
#include <utility>

namespace hiergraph {

Matrix flows_of(Index nodes, const EdgeList& edges) {
  Matrix flows(nodes, 4);
  const SparseMatrix totals =
      build_graph(nodes, edges, {.merge = Merge::kSum, .directed = true});  // sums in a fixed order
  for (Index e = 0; e < edges.size(); ++e) {
    if (edges.sources[e] == edges.targets[e]) continue;
    ++flows[edges.sources[e]][0];
    ++flows[edges.targets[e]][1];
  }
  const auto add = [](float& sum, float weight) { sum = std::min(sum + weight, FLT_MAX); };
  for (NodeId v = 0; v < nodes; ++v) {
    totals.for_each(v, [&](NodeId u, float weight) {
      add(flows[v][2], weight);
      add(flows[u][3], weight);
    });
  }
  return flows;
}

SparseMatrix arcs_along(const Graph& graph, const SparseMatrix& arcs, std::span<const NodeId> nodes) {
  SparseMatrix result{.columns = graph.columns};
  for (NodeId v = 0; v < graph.rows(); ++v) {
    for (const NodeId u : graph.indices_of(v)) {
      if (const Index e = find_edge(arcs, nodes[v], nodes[u]); e >= 0) result.add(u, arcs.values[e]);
    }
    result.end_row();
  }
  return result;
}

Graph subgraph(const Graph& graph, std::span<const NodeId> nodes) {
  return subgraph(graph, nodes, positions_in(nodes, graph.rows()));
}

Graph subgraph(const Graph& graph, std::span<const NodeId> nodes, std::span<const NodeId> positions) {
  Graph result{.columns = std::ssize(nodes)};
  for (const NodeId v : nodes) {
    graph.for_each(v, [&](NodeId u, float weight) {
      if (positions[u] != kNone) result.add(positions[u], weight);
    });
    result.end_row();
  }
  return std::ranges::is_sorted(nodes) ? result : transpose(result);
}

Index find_edge(const Graph& graph, NodeId v, NodeId u) {
  const auto row = graph.indices_of(v);
  const auto found = std::ranges::lower_bound(row, u);
  return found != row.end() && *found == u ? graph.offsets[v] + (found - row.begin()) : -1;
}

Partition compact(std::vector<NodeId> labels, Index label_bound) {
  std::vector<NodeId> numbers(label_bound, kNone);
  NodeId count = 0;
  for (NodeId& label : labels) {
    if (label == kNone) continue;
    if (numbers[label] == kNone) numbers[label] = count++;
    label = numbers[label];
  }
  return {std::move(labels), count};
}

Partition connected_components(const Graph& graph, std::span<const NodeId> group_of) {
  Partition components{std::vector<NodeId>(graph.rows(), kNone)};
  std::vector<NodeId> stack;
  for (NodeId start = 0; start < graph.rows(); ++start) {
    if (components.group_of[start] != kNone) continue;
    components.group_of[start] = components.count;
    for (stack.push_back(start); !stack.empty();) {
      const NodeId v = stack.back();
      stack.pop_back();
      for (const NodeId u : graph.indices_of(v)) {
        if (!group_of.empty() && group_of[u] != group_of[v]) continue;
        if (std::exchange(components.group_of[u], components.count) == kNone) stack.push_back(u);
      }
    }
    ++components.count;
  }
  return components;
}

// Each is found once, along edges that point to the higher degree, so that hubs cost little (Chiba and
// Nishizeki, 1985).
std::vector<Index> count_triangles(const Graph& graph) {
  SparseMatrix upward{.columns = graph.columns};
  for (NodeId v = 0; v < graph.rows(); ++v) {
    for (const NodeId u : graph.indices_of(v)) {
      if (std::pair(graph.row_size(v), v) < std::pair(graph.row_size(u), u)) upward.indices.push_back(u);
    }
    upward.end_row();
  }
  std::vector<Index> counts(graph.rows());
  std::vector<char> marks(graph.rows());
  for (NodeId v = 0; v < graph.rows(); ++v) {
    for (const NodeId u : upward.indices_of(v)) marks[u] = 1;
    for (const NodeId u : upward.indices_of(v)) {
      Index found = 0;
      for (const NodeId w : upward.indices_of(u)) {
        found += marks[w];
        counts[w] += marks[w];
      }
      counts[u] += found;
      counts[v] += found;
    }
    for (const NodeId u : upward.indices_of(v)) marks[u] = 0;
  }
  return counts;
}

double mean_weight(const Graph& graph) {
  const auto positive = std::ranges::count_if(graph.values, [](float weight) { return weight > 0; });
  return positive == 0
             ? 1
             : std::accumulate(graph.values.begin(), graph.values.end(), 0.0) / static_cast<double>(positive);
}

}  // namespace hiergraph
