#include "models/label_interpolation.h"

#include <algorithm>
#include <cmath>

#include "core/random.h"

namespace hiergraph {

std::vector<NodeId> find_labelled_nodes(const SparseMatrix& labels) {
  std::vector<NodeId> nodes = sequence(labels.rows());
  std::erase_if(nodes, [&](NodeId v) { return labels.row_size(v) == 0; });
  return nodes;
}

Matrix interpolate_labels(const Propagator& propagator, const NodeValues& known, double reach,
                          double absorption) {
  const Index column_count = known.values.columns();
  Matrix weighted(known.values.rows(), column_count + 1);
  for (Index i = 0; i < weighted.rows(); ++i) *std::ranges::copy(known.values.row(i), weighted[i]).out = 1;
  const Matrix sums = propagator.interpolate(known.nodes, weighted, reach, absorption);
  double total_weight = 0;
  for (Index v = 0; v < sums.rows(); ++v) total_weight += std::abs(sums[v][column_count]);
  // Where the weight is below the solver's error, the ratio would be noise.
  const auto prior_weight =
      static_cast<float>(0.01 * total_weight / static_cast<double>(sums.rows()) + 1e-30);
  Matrix means(sums.rows(), column_count);
  for (Index v = 0; v < sums.rows(); ++v) {
    const float scale = 1 / (std::abs(sums[v][column_count]) + prior_weight);
    for (Index c = 0; c < column_count; ++c) means[v][c] = scale * sums[v][c];
  }
  return means;
}

Matrix replace_with_out_of_fold(Matrix means, const Propagator& propagator, const NodeValues& known,
                                double reach, double absorption) {
  constexpr std::uint64_t kFoldCount = 10;
  for (std::uint64_t fold = 0; fold < kFoldCount; ++fold) {
    const auto is_held_out = [&](NodeId i) { return derive_key(0, i) % kFoldCount == fold; };
    std::vector<NodeId> others = sequence(known.values.rows());
    if (std::erase_if(others, is_held_out) == 0) continue;
    const Matrix fold_means = interpolate_labels(propagator, known.select_entries(others), reach, absorption);
    for (NodeId i = 0; i < known.values.rows(); ++i) {
      if (is_held_out(i)) std::ranges::copy(fold_means.row(known.nodes[i]), means[known.nodes[i]]);
    }
  }
  return means;
}

}  // namespace hiergraph
