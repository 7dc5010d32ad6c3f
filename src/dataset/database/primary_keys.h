#pragma once

#include "dataset/database/database.h"

namespace hiergraph {

// Sets each table's primary key, from its overrides or else from names and values. Throws InputError if a key
// has a duplicate or missing value.
void resolve_primary_keys(Database& database);

}  // namespace hiergraph
