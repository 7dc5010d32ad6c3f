#pragma once

#include <string>
#include <vector>

#include "core/json.h"
#include "preprocessing/features.h"

// The schema of a database in the output of `inspect`.
namespace hiergraph {

// Adds "schema" to `summary`, and gives each of its "columns" the role and type that it has in its own table.
void add_database_summary(const Dataset& data, const FeatureEncoding& of_nodes,
                          const FeatureEncoding& of_edges, Json& summary);

// These two return a header and a row of cells for each table or foreign key of such a summary.
std::vector<std::vector<std::string>> list_table_cells(const Json& summary);
std::vector<std::vector<std::string>> list_foreign_key_cells(const Json& summary);

}  // namespace hiergraph
