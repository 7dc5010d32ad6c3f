#pragma once

#include "core/reporter.h"
#include "dataset/database/database.h"
#include "dataset/dataset.h"

namespace hiergraph {

// Sets the relations, the records and the edges of `data`, whose nodes must be numbered, and releases the
// references of the tables. Returns the dataset of the records, for the caller to add the edge table's
// columns, or nullptr if there are no records. Its `features.table_row` has their rows in that table.
//
// Each foreign key between two node types is a relation, and the edge table is one with its own name. With
// --edge-label only the edge table has a relation and records, and the foreign keys are only in the edge set.
std::shared_ptr<Dataset> link_database_nodes(Database& database, const EdgeTableKeys& edges,
                                             const ReadConfig& config, Dataset& data, Reporter& reporter);

}  // namespace hiergraph
