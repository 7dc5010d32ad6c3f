#pragma once

#include <span>

#include "dataset/schema/edge_table.h"

// Decides whether a graph is bipartite, and which side each node is on.
namespace hiergraph {

// For each key of an edge table, whether it occurs in the source column and in the target column.
struct EndpointMasks {
  std::vector<char> is_source, is_target;
};

// Sets `result.sides` if the graph is bipartite, and gives the targets their own keys if the sides share ids.
// Throws InputError if overlapping integer ids could be one id space or two.
void find_sides(const Table& table, const EdgeColumns& columns, const EndpointMasks& masks,
                const ReadConfig& config, bool has_node_table, ReadEdges& result, Reporter& reporter);

// Returns the column named "side" if it holds only "source" and "target", and otherwise nullptr.
const Column* find_side_column(const Table& table);

// Returns the side of each row of a node or label table, or kUnknown. `keys` replaces `edges.keys`. The
// evidence is `side_column` if it is not null; then the name of `ids`; then the sides of the table's known
// nodes.
std::vector<Side> find_row_sides(const Table& table, const Column& ids, const Column* side_column,
                                 const Interner& keys, const ReadEdges& edges, const ReadConfig& config);

}  // namespace hiergraph
