#include "training/ensembling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr Index kMaxRowGroups = 128;  // the bootstrap draws groups of rows
constexpr int kBootstrapCount = 64, kSelectionSteps = 24;
constexpr double kMinMemberWeight = 0.04;  // a lighter member is not worth its prediction time

// Returns the inner products of the models' errors on the rows `first`, `first + stride`, and so on.
std::vector<double> compute_error_products(std::span<const Matrix> predictions, const SparseMatrix& truth,
                                           Index first, Index stride) {
  const Index count = std::ssize(predictions);
  std::vector<double> products(count * count);
  Matrix errors(count, truth.columns);
  for (Index row = first; row < truth.rows(); row += stride) {
    for (Index i = 0; i < count; ++i) {
      std::ranges::copy(predictions[i].row(row), errors[i]);
      truth.for_each(row, [&](NodeId column, float value) {
        errors[i][column] = std::isnan(value) ? 0 : errors[i][column] - value;  // NaN is a missing label
      });
    }
    for (Index i = 0; i < count * count; ++i) {
      const std::span<const float> left = errors.row(i / count);
      products[i] += std::inner_product(left.begin(), left.end(), errors[i % count], 0.0);
    }
  }
  return products;
}

// Greedy selection with replacement (Caruana et al., 2004). Adds each model's count to `totals`.
void select_models(const std::vector<double>& products, std::vector<double>& totals) {
  const Index count = std::ssize(totals);
  std::vector<double> growth(count);  // of the squared norm of the summed errors, if a model is added
  for (Index i = 0; i < count; ++i) growth[i] = products[i * count + i];
  for (int step = 0; step < kSelectionSteps; ++step) {
    const Index best = std::ranges::min_element(growth) - growth.begin();
    ++totals[best];
    for (Index i = 0; i < count; ++i) growth[i] += 2 * products[best * count + i];
  }
}

}  // namespace

std::vector<double> fit_ensemble_weights(std::span<const Matrix> predictions, const SparseMatrix& truth,
                                         std::uint64_t seed) {
  const Index group_count = std::min<Index>(truth.rows(), kMaxRowGroups);
  std::vector<std::vector<double>> group_products(group_count);
  parallel_for(group_count, [&](Index group) {
    group_products[group] = compute_error_products(predictions, truth, group, group_count);
  });
  std::vector<double> weights(predictions.size());
  Random random(seed, "ensemble");
  for (int sample = 0; sample < kBootstrapCount; ++sample) {
    std::vector<double> products(weights.size() * weights.size());
    for (Index draw = 0; draw < group_count; ++draw)
      std::ranges::transform(products, group_products[random.below(group_count)], products.begin(),
                             std::plus());
    select_models(products, weights);
  }
  const double threshold =
      std::min(kMinMemberWeight * kBootstrapCount * kSelectionSteps, std::ranges::max(weights));
  std::ranges::replace_if(weights, [&](double weight) { return weight < threshold; }, 0);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

}  // namespace hiergraph
