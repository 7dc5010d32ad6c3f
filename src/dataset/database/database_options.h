#pragma once

#include "dataset/database/database.h"

// What the reading options mean for a database. `required` is as in `assemble`.
namespace hiergraph {

// Applies --ignore and the options for column types. Throws
// InputError for a required option that names no column, or that does not apply to a database.
void apply_column_options(Database& database, const ReadConfig& config, const ReadConfig& required);

// Sets the `label_column` of the table that has the labels, and returns that table. Without such a column, it
// returns the edge table of a saved model, or else nullptr.
DatabaseTable* resolve_label_column(Database& database, const ReadConfig& config, const ReadConfig& required,
                                    bool is_for_saved_model);

// Returns the table that --edge-label or --relation makes an edge table, or none. The foreign keys must be
// resolved.
EdgeTableKeys resolve_edge_table(Database& database, DatabaseTable* label_table, const ReadConfig& config);

// Returns `config` with only those column references that apply to `table`, as its own column names.
ReadConfig localize_options(Database& database, const DatabaseTable& table, const ReadConfig& config);

}  // namespace hiergraph
