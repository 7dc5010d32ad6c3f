#pragma once

#include <optional>

#include "dataset/dataset.h"

namespace hiergraph {

// The edges of each sign, with the magnitudes of their weights.
struct SignedGraph {
  Graph positive, negative;
};

// Splits `graph`, which has the nodes of `data` and some of its edges. The records of opposite sign between
// two nodes cancel out. Returns nullopt if no record is negative.
std::optional<SignedGraph> split_by_sign(const Dataset& data, const Graph& graph);

}  // namespace hiergraph
