#include "preprocessing/missing_labels.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace hiergraph {

SparseMatrix impute_missing_labels(SparseMatrix targets, std::span<const NodeId> training_rows) {
  std::vector<double> sums(targets.columns), known_counts(targets.columns, std::ssize(training_rows));
  for (const NodeId row : training_rows) {
    targets.for_each(row, [&](NodeId label, float value) {
      sums[label] += std::isnan(value) ? 0 : value;
      known_counts[label] -= std::isnan(value) ? 1 : 0;
    });
  }
  for (auto [label, value] : std::views::zip(targets.indices, targets.values)) {
    if (std::isnan(value)) value = static_cast<float>(sums[label] / std::max(known_counts[label], 1.0));
  }
  return targets;
}

}  // namespace hiergraph
