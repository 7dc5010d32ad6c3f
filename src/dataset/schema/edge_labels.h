#pragma once

#include <vector>

#include "dataset/schema/edge_columns.h"

// Columns of an edge table that say whether a row is an edge.
namespace hiergraph {

struct NonEdgeRows {
  const Column* column = nullptr;
  std::vector<char> is_non_edge{};  // for each row; empty if `column` is null
};

// Finds a 0/1 column that labels pairs as edges and non-edges. Throws InputError if the column could as well
// be a class of edges.
NonEdgeRows find_non_edge_rows(const Table& table, const EdgeColumns& columns, Reporter& reporter);

// The same for rows that are added to `graph`, whose own rows decide whether a 0 is a class of edges.
// `graph_roles` has the role in `graph` of each column of `table`, or nullopt if `graph` lacks the column.
NonEdgeRows find_added_non_edge_rows(const Table& table, const EdgeColumns& columns,
                                     std::span<const std::optional<ColumnRole>> graph_roles,
                                     const Dataset& graph);

// Warns of the other 0/1 columns, whose rows of 0 could be non-edges, unless an option gives their type.
// Throws InputError if one is named like an outcome, such as "clicked".
void check_flag_columns(const Table& table, const EdgeColumns& columns, const ReadConfig& config,
                        Reporter& reporter);

// Returns whether each cell is a negative sign, or an empty vector unless `column` holds signs of both kinds.
std::vector<char> find_negative_signs(const Column& column);

}  // namespace hiergraph
