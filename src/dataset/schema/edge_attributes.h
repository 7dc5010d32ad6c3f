#pragma once

#include <span>
#include <vector>

#include "dataset/schema/assemble.h"
#include "dataset/schema/edge_columns.h"

// Decides which columns of an edge table are its relation, label, split and features.
namespace hiergraph {

// Returns the first of `candidates` with a name such as "relation" or "type", unless it holds Gephi's
// directions.
const Column* find_relation_name_column(std::span<const Column* const> candidates);

// Returns the column that --label names, or else one named "label", if only the edge table has it.
const Column* find_label_of_edges(const RawData& raw, const ReadConfig& config);

// Returns whether `column` is named like an id or a row number, and has fewer than 10 rows for each value.
bool is_identifier_column(const Column& column);

// Returns the role of each column of `raw.edges`. `edge_indicator` is the column that marks non-edges, or
// nullptr.
std::vector<ColumnUse> assign_edge_roles(const RawData& raw, const EdgeColumns& columns,
                                         const Column* edge_indicator, const ReadConfig& config);

}  // namespace hiergraph
