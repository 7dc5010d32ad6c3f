#pragma once

#include "core/reporter.h"
#include "dataset/database/database.h"

namespace hiergraph {

// Sets each table's foreign keys and references, from its overrides and from names and values. The primary
// keys must be resolved. Throws InputError if a column could reference several tables.
void resolve_foreign_keys(Database& database, Reporter& reporter);

}  // namespace hiergraph
