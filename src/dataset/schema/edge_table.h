#pragma once

#include "dataset/schema/assemble.h"
#include "dataset/schema/edge_columns.h"
#include "dataset/schema/edge_labels.h"

namespace hiergraph {

// An edge table with its ids numbered. Rows that are not edges contribute only their nodes.
struct ReadEdges {
  Strings keys;
  EdgeList edges;                  // with the magnitudes of the weights
  std::vector<char> is_negative;   // for each row, by its weight; empty if no edge is
  std::vector<NodeId> rows;        // of each edge; empty if every row is an edge
  std::vector<double> times;       // for each edge, with `--time`; NaN where it is missing
  std::vector<Side> sides;         // for each key; empty unless there are two
  bool shared_ids = false;         // between the sides
  std::vector<ColumnUse> columns;  // for each column of the table

  DateOrder date_order = DateOrder::kInferred;  // of `times`, if it was inferred

  // The endpoints of every row, or kNone. Empty unless a row is not an edge, and the table has a graph column
  // or is added to a graph.
  std::vector<NodeId> row_sources, row_targets;

  NodeId get_row(NodeId edge) const { return rows.empty() ? edge : rows[edge]; }
};

// Reads `raw.edges`, and may take the cells of its source and target columns.
ReadEdges read_edges(RawData& raw, const ReadConfig& config, const ListedIds& listed_ids, Reporter& reporter);

// Reads rows that are added to a graph with the ids `graph_ids`, which are part of the evidence for how ids
// are read. The keys are those of the rows, followed by the other `graph_ids`. It finds no sides.
ReadEdges read_added_edge_rows(Table& table, const EdgeColumns& columns, NonEdgeRows non_edges,
                               std::vector<ColumnUse> roles, const Strings& graph_ids, ReadConfig config,
                               Reporter& reporter);

// Returns the key of a target, where the sides have ids in common.
inline std::string target_key(std::string_view id) { return std::string(id) + '\0'; }

// Like renumber(), but leaves kNone unchanged.
inline void renumber_nodes(std::span<NodeId> nodes, std::span<const NodeId> numbers) {
  for (NodeId& v : nodes) v = v == kNone ? kNone : numbers[v];
}

}  // namespace hiergraph
