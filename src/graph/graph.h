#pragma once

#include <span>
#include <vector>

#include "core/config.h"
#include "core/sparse.h"

namespace hiergraph {

// A symmetric adjacency matrix with weights of zero or more, and an empty diagonal.
using Graph = SparseMatrix;

inline Index edge_count(const Graph& graph) { return graph.entries() / 2; }

// The position of u in v's row of a graph with sorted rows, or -1.
Index find_edge(const Graph& graph, NodeId v, NodeId u);

inline bool has_edge(const Graph& graph, NodeId v, NodeId u) { return find_edge(graph, v, u) >= 0; }

// Edges as they were listed: with direction, repeats and self-loops.
struct EdgeList {
  std::vector<NodeId> sources{}, targets{};
  std::vector<float> weights{};  // empty if all are 1

  Index size() const { return std::ssize(sources); }
  void add(NodeId source, NodeId target) {
    sources.push_back(source);
    targets.push_back(target);
  }
};

struct Merging {
  Merge merge = Merge::kMax;  // of the rows that run one way; an edge takes the larger of its two directions
  double min_weight = 0;
  bool directed = false;       // the result then has each edge in its source's row only
  bool caps_outliers = false;  // applies to `merge_edges` only
};

struct MergeCounts {
  Index self_loops = 0;
  Index repeats = 0;  // rows that repeat or reverse another
  Index too_light = 0;
  EdgeList capped{};  // the edges whose weights were capped, with their original weights
};

// The rows of the result are sorted, and do not depend on the order of `edges`.
Graph build_graph(Index nodes, const EdgeList& edges, const Merging& merging = {},
                  MergeCounts* counts = nullptr);

// The same in half the memory: the list is given back as the graph grows, and ends empty.
Graph build_graph(Index nodes, EdgeList&& edges, const Merging& merging = {}, MergeCounts* counts = nullptr);

// For each node: how many rows start at it, how many end at it, and the two total weights.
Matrix flows_of(Index nodes, const EdgeList& edges);

// The arcs along the edges of `graph`, whose node i is `nodes[i]`.
SparseMatrix arcs_along(const Graph& graph, const SparseMatrix& arcs, std::span<const NodeId> nodes);

// Node i of the result is `nodes[i]`; its rows are sorted. With every node listed, this renumbers the graph.
Graph subgraph(const Graph& graph, std::span<const NodeId> nodes);

// The same, where the caller has each node's position in `nodes`: kNone for a neighbour that is left out.
Graph subgraph(const Graph& graph, std::span<const NodeId> nodes, std::span<const NodeId> positions);

// Nodes in groups 0 .. count - 1; kNone is in no group.
struct Partition {
  std::vector<NodeId> group_of{};
  NodeId count = 0;

  bool operator==(const Partition&) const = default;
};

// Numbers the groups in the order of their first members. Labels are kNone, or below `label_bound`.
Partition compact(std::vector<NodeId> labels, Index label_bound);

// With `group_of`, edges between its groups do not count.
Partition connected_components(const Graph& graph, std::span<const NodeId> group_of = {});

// That each node is in.
std::vector<Index> count_triangles(const Graph& graph);

// Of the edges that weigh more than zero; 1 if there are none.
double mean_weight(const Graph& graph);

}  // namespace hiergraph
