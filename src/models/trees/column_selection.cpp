#include "models/trees/column_selection.h"

#include <algorithm>

#include "models/feature_projection.h"
#include "models/trees/stored_matrices.h"

namespace hiergraph {
namespace {

constexpr const char* kSelectionMatrix = "trees.selected_columns";

}  // namespace

Index count_selected_columns(Index feature_count) {
  constexpr Index kMaxSelectedColumns = 128;
  return feature_count > kMaxProjectedColumns ? std::min(feature_count, kMaxSelectedColumns) : 0;
}

void fit_column_selection(const FeatureMatrix& features, nn::Weights& weights) {
  const Index feature_count = column_count(features), node_count = row_count(features);
  Matrix selected(1, count_selected_columns(feature_count));
  if (selected.columns() == 0) return;
  std::vector<double> sums(feature_count), squares(feature_count);
  for (NodeId v = 0; v < node_count; ++v) {
    for_each_nonzero(features, v, [&](NodeId column, double value) {
      sums[column] += value;
      squares[column] += value * value;
    });
  }
  std::vector<NodeId> order = sequence(feature_count);
  std::ranges::stable_sort(order, std::greater(), [&](NodeId column) {
    return squares[column] - sums[column] * sums[column] / static_cast<double>(node_count);
  });
  std::copy_n(order.begin(), selected.columns(), selected[0]);
  weights[kSelectionMatrix] = std::move(selected);
}

Matrix apply_column_selection(const FeatureMatrix& features, std::span<const NodeId> nodes,
                              const nn::Weights& weights) {
  const Index feature_count = column_count(features);
  Matrix values(std::ssize(nodes), count_selected_columns(feature_count));
  if (values.columns() == 0) return values;
  const float* selected = nn::find_weights(weights, kSelectionMatrix, 1, values.columns())[0];
  std::vector<NodeId> positions(feature_count, kNone);
  for (NodeId i = 0; i < values.columns(); ++i)
    positions[to_index(selected[i], 0, feature_count, kSelectionMatrix)] = i;
  for (Index i = 0; i < values.rows(); ++i) {
    for_each_nonzero(features, nodes[i], [&](NodeId column, float value) {
      if (positions[column] != kNone) values[i][positions[column]] = value;
    });
  }
  return values;
}

}  // namespace hiergraph
