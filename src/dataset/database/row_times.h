#pragma once

#include "core/reporter.h"
#include "dataset/database/database.h"

namespace hiergraph {

// Sets each table's time column. With `--time` it also sets the time of every row, on one scale, and ignores
// the columns that hold later times. The foreign keys must be resolved. If `is_time_name_required`, throws
// InputError unless a table has the column that `--time` names.
void resolve_row_times(Database& database, const ReadConfig& config, bool is_time_name_required,
                       Reporter& reporter);

}  // namespace hiergraph
