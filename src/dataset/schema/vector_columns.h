#pragma once

#include <vector>

#include "table/table.h"

namespace hiergraph {

// If each cell of `column` is missing or a vector of numbers of one length, such as "0.1,0.2" or "[1 2 3]",
// returns a column for each element, named NAME[0], NAME[1], ... Otherwise returns no columns, as it does
// for lists of ids or codes, such as "[3, 12, 27]". Throws InputError if a few vectors of decimals differ in
// length from the rest.
std::vector<Column> expand_vector_column(const Table& table, const Column& column);

}  // namespace hiergraph
