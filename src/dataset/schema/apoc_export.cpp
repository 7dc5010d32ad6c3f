#include "dataset/schema/apoc_export.h"

#include <algorithm>
#include <utility>

namespace hiergraph {

void separate_apoc_nodes(RawData& raw) {
  const Table& table = raw.edges;
  const auto id = std::ranges::find(table.columns, "_id", &Column::name),
             start = std::ranges::find(table.columns, "_start", &Column::name),
             end = std::ranges::find(table.columns, "_end", &Column::name);
  if (id >= start || start >= end || end == table.columns.end()) return;
  std::vector<NodeId> node_rows, edge_rows;
  for (NodeId row = 0; row < table.rows(); ++row)
    (start->cells[row].empty() && end->cells[row].empty() ? node_rows : edge_rows).push_back(row);
  if (node_rows.empty()) return;
  // The nodes' properties precede _start, and the relationships' follow it.
  const Index id_index = id - table.columns.begin(), start_index = start - table.columns.begin();
  Table nodes = table.select_rows(node_rows);
  nodes.columns.resize(start_index);
  nodes.columns.erase(nodes.columns.begin(), nodes.columns.begin() + id_index);
  raw.edges = table.select_rows(edge_rows);
  raw.edges.columns.erase(raw.edges.columns.begin(), raw.edges.columns.begin() + start_index);
  (raw.nodes ? raw.replaced_nodes : raw.nodes) = std::move(nodes);
}

}  // namespace hiergraph
