#pragma once

#include "tasks/dated/row_tables.h"

// Reduces the encoded features of a table, which may have thousands of indicators, to a few dense columns.
namespace hiergraph {

// Returns a description of at most `max_count` columns for `set_row_values`, fitted to all of `sample`. They
// are the features of largest variance, and indicators of the most frequent values of numbers.
Matrix select_row_values(const FeatureEncoding& encoding, const Dataset& sample, Index max_count);

// Sets the values and dates of `table` from the nodes `rows` of `data`. Throws InputError if `selection` is
// corrupt.
void set_row_values(const FeatureEncoding& encoding, const Matrix& selection, const Dataset& data,
                    std::span<const NodeId> rows, RowTable& table);

}  // namespace hiergraph
