#pragma once

#include <vector>

#include "table/arrow_slice.h"
#include "table/cells.h"

// Converts the Arrow types of fixed width.
namespace hiergraph {

// Converts a slice of numbers, decimals, dates, timestamps, times of day, durations or UUIDs. The result is
// text if TypedValues cannot hold the values exactly.
Cells convert_fixed_width(const ArrowSlice& slice);

// Returns the indices of a dictionary-encoded slice, with the length of the dictionary for a null.
std::vector<NodeId> read_dictionary_indices(const ArrowSlice& slice);

}  // namespace hiergraph
