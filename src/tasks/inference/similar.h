#pragma once

#include <cstdint>
#include <span>

#include "core/reporter.h"
#include "core/sparse.h"

namespace hiergraph {

// For each query row, the `count` other rows with the largest cosines, best first. Exact while that is cheap;
// beyond, each query searches the nearest cells of a k-means partition.
SparseMatrix most_similar(Matrix vectors, std::span<const NodeId> queries, Index count, std::uint64_t seed,
                          Reporter& reporter);

}  // namespace hiergraph
