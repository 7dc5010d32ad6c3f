#pragma once

#include <span>

#include "core/sparse.h"

namespace hiergraph {

// Where a graph has several labels, an entry of NaN in its targets is a missing label. This returns `targets`
// with each such entry replaced by its label's frequency among `training_rows`.
SparseMatrix impute_missing_labels(SparseMatrix targets, std::span<const NodeId> training_rows);

}  // namespace hiergraph
