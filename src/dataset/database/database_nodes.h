#pragma once

#include "dataset/database/database.h"
#include "dataset/dataset.h"

// The rows of a database as nodes.
namespace hiergraph {

// Sorts `rows` by `group_of[row]`, by time and then by their cells, so that the order within a group does not
// depend on that of the file.
void sort_by_content(const DatabaseTable& table, std::span<const NodeId> group_of, std::span<NodeId> rows);

// Sets the ids, node sets, times and output order of `data`, each table's `row_nodes`, and the endpoints of
// `edges`. The `rows` of the node sets stay null.
//
// A row of a table without a primary key has the values of its foreign keys as its id, such as "17|3".
// Further rows with those values have "17|3#2" and so on, in the order of `sort_by_content`.
void number_database_nodes(Database& database, EdgeTableKeys& edges, Dataset& data);

}  // namespace hiergraph
