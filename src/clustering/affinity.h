#pragma once

#include "dataset/dataset.h"

// Edge weights that follow the node features. The time is linear in the edges. Distances between wide sparse
// rows are noisy, so project such features first.
namespace hiergraph {

// Returns a 1 x feature_count matrix: the weight of each column in the squared distance between two nodes.
// The mean squared distance over the edges of `graph` is 1. `labels` has a row for each node, empty unless
// its label may be used, or no rows. Labels only raise the weights of the columns that predict them, so the
// edges of a labelled node do not reveal its label.
Matrix fit_feature_metric(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& labels = {});

inline constexpr double kDefaultAffinityDecay = 4;

// Returns `graph` with each weight multiplied by a factor in (0, 1] that falls with `decay` times the squared
// distance between the edge's endpoints under `metric`. Without features the weights are unchanged.
Graph reweight_edges(Graph graph, const FeatureMatrix& features, const Matrix& metric,
                     double decay = kDefaultAffinityDecay);

}  // namespace hiergraph
