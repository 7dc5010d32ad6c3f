#pragma once

#include <vector>

#include "table/cells.h"

namespace hiergraph {

// Returns the rows of all `pieces` in order. Typed values stay typed if one type holds them all exactly.
Cells concatenate_cells(std::vector<Cells> pieces);

}  // namespace hiergraph
