#pragma once

#include <span>
#include <string>
#include <vector>

#include "dataset/schema/assemble.h"
#include "io/loading/table_parts.h"

namespace hiergraph {

// Returns the full outer join of several node tables on their ids. If their id columns are named after the
// source and target columns of `raw.edges`, each table holds one node type: sets `raw.sides` and adds a
// column "side". `declared_types` has the node type of each table, or an empty string; they become a column.
Table join_node_tables(std::vector<Table> tables, std::span<const std::string> declared_types, RawData& raw,
                       const ReadConfig& config, SourceMap& source_map, Reporter& reporter);

}  // namespace hiergraph
