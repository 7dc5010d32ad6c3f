#pragma once

#include <cstdint>

#include "core/matrix.h"
#include "graph/graph.h"

namespace hiergraph {

// Exactly `count` groups, none empty: the best of several runs of Lloyd's algorithm from k-means++ seeds.
// There must be at least that many points.
Partition kmeans(const Matrix& points, NodeId count, std::uint64_t seed, Index most_runs = 20);

}  // namespace hiergraph
