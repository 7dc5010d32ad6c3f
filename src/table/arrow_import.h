#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/arrow_slice.h"
#include "table/table.h"

// Imports columns from the Arrow C data interface. All values are copied.
namespace hiergraph {

using ChunkConsumer = std::function<void(const ArrowSlice&)>;

// Imports a column of the type `schema`. `for_each_chunk` passes its chunks, which have `row_count` rows in
// all, to its argument. Throws InputError, with a message that starts "the column NAME", for an unsupported
// type or invalid text.
Column import_arrow_column(const std::string& name, const ArrowSchema& schema, Index row_count,
                           const std::function<void(const ChunkConsumer&)>& for_each_chunk);

// Imports strings in the same way, but does not declare them text.
Column import_text_column(const std::string& name, std::span<const std::string_view> values);

}  // namespace hiergraph
