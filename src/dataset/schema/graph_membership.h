#pragma once

#include <span>

#include "dataset/schema/assemble.h"

// Reads which graph each node is in, and the tables about those graphs.
namespace hiergraph {

// The column that says which graph a row belongs to, or null.
const Column* graph_column(const Table& table, const ReadConfig& config);

// Where each graph numbers its own nodes, a node's key is its id, a zero byte, and its graph's name.
void scope_ids(Table& table, const Column& ids, const Column& graphs);

// Whether some id of these columns comes with two graphs. Each pair is ids, and their graphs.
bool ids_repeat_between_graphs(std::span<const std::pair<const Column*, const Column*>> columns);

// A row of a table that puts a node into a graph.
struct Membership {
  const Table& table;
  const Column& graphs;
  std::span<const NodeId> node_of_row;
};

// Sets `data.graphs` and `data.per_graph`. Refuses an edge between two graphs. A node that no row names is in
// the graph of its neighbours, or else in one named after its component's first node.
void add_graphs(Dataset& data, std::span<const Membership> memberships, const RawData& raw,
                const ReadConfig& config, Reporter& reporter);

}  // namespace hiergraph
