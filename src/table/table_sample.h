#pragma once

#include <span>

#include "table/table.h"

namespace hiergraph {

// Returns a copy of `columns` with all rows of a small table, or with at most 20,000 distinct rows of a
// larger one. The rows are chosen by a hash of their cells, so the choice does not depend on their order.
Table sample_rows(const Table& table, std::span<const Column* const> columns);

}  // namespace hiergraph
