#pragma once

#include "clustering/clusterers.h"
#include "dataset/dataset.h"

namespace hiergraph {

// Returns communities that follow the edges, the encoded `features` and, through the feature metric alone,
// the `labels`. These have a row for each node, empty unless its label may be used, or no rows. Without
// features the result is that of `coarsen_graph`.
Hierarchy learn_hierarchy(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& labels,
                          const ClusterSettings& settings);

}  // namespace hiergraph
