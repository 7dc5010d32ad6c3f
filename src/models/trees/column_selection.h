#pragma once

#include <span>

#include "autograd/parameters.h"
#include "dataset/dataset.h"

// Wide features are propagated as a projection. Since trees split best on original columns, a node's own row
// also keeps those of largest variance, which among encoded table columns are the numbers and the frequent
// categories.
namespace hiergraph {

// Returns 0 for features that are not projected.
Index count_selected_columns(Index feature_count);

void fit_column_selection(const FeatureMatrix& features, nn::Weights& weights);

// Returns a row for each of `nodes`.
Matrix apply_column_selection(const FeatureMatrix& features, std::span<const NodeId> nodes,
                              const nn::Weights& weights);

}  // namespace hiergraph
