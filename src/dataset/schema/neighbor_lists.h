#pragma once

#include "dataset/schema/edge_columns.h"

namespace hiergraph {

// If the target column holds lists of ids, such as "28,34,12", gives each of those ids a row of its own.
void expand_neighbor_lists(Table& table, const EdgeColumns& columns, const ListedIds& listed_ids,
                           Reporter& reporter);

}  // namespace hiergraph
