#pragma once

#include "autograd/parameters.h"
#include "models/trees/tree_table.h"

// A ridge regression on many correlated aggregates. It averages them, where trees pick a few, and it holds up
// better when their distribution drifts.
namespace hiergraph {

struct RidgeFit {
  double penalty;
  std::vector<NodeId> stationary_columns;  // the most relevant of those that do not mainly follow the time
};

// The rows of `training` are in time order, and later ones weigh more. Adds a regression on the `max_columns`
// columns that correlate most with the targets to `weights`. Its penalty is the one of `penalties` that fits
// `validation` best, or else the first.
RidgeFit fit_table_ridge(const BoostingRows& training, const BoostingRows& validation,
                         std::span<const double> penalties, Index max_columns, nn::Weights& weights);

// If `weights` has a regression, writes its estimates into the first `output_count` columns of `features`.
void write_ridge_scores(const nn::Weights& weights, Index output_count, Matrix& features);

}  // namespace hiergraph
