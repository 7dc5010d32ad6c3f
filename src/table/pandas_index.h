#pragma once

#include <cstddef>
#include <string_view>

#include "hiergraph/arrow_abi.h"
#include "table/table.h"

namespace hiergraph {

// PyArrow stores the index of a pandas frame as the last columns, or only as a range in the metadata of
// `schema`. This makes its levels the first columns of `table`, and returns their number.
std::size_t restore_pandas_index(Table& table, const ArrowSchema& schema);

// Returns whether `name` is PyArrow's name for an index level that has none.
inline bool is_unnamed_index_level(std::string_view name) { return name.starts_with("__index_level_"); }

}  // namespace hiergraph
