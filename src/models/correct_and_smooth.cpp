#include "models/correct_and_smooth.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "autograd/eager.h"

namespace hiergraph {
namespace {

constexpr double kResidualReach = 20, kResidualAbsorption = 0.7, kSmoothingReach = 10;

void add_scaled_matrix(Matrix& sum, float scale, const Matrix& term) {
  kernels::run_cpu(kernels::Scale{term.view(), sum.view(), scale, {.add = sum.view()}});
}

double compute_inner_product(const Matrix& a, const Matrix& b) {
  return std::inner_product(a[0], a[a.rows()], b[0], 0.0);
}

}  // namespace

std::vector<Matrix> compute_corrections(const Propagator& propagator, Matrix predictions,
                                        const NodeValues& known) {
  Matrix residuals = known.values;
  add_scaled_matrix(residuals, -1, select_rows(predictions.view(), known.nodes));
  Matrix corrected = propagator.interpolate(known.nodes, residuals, kResidualReach, kResidualAbsorption);
  add_scaled_matrix(corrected, 1, predictions);
  Matrix smoothed = corrected;
  for (Index i = 0; i < known.values.rows(); ++i)
    std::ranges::copy(known.values.row(i), smoothed[known.nodes[i]]);
  std::vector<Matrix> candidates;
  candidates.push_back(std::move(predictions));
  candidates.push_back(std::move(corrected));
  candidates.push_back(propagator.smooth(smoothed, kSmoothingReach));
  return candidates;
}

Matrix fit_blend(std::span<const Matrix> candidates, const NodeValues& validation) {
  constexpr int kSweepCount = 2000;
  const Index count = std::ssize(candidates);
  std::vector<Matrix> rows;
  for (const Matrix& candidate : candidates) rows.push_back(select_rows(candidate.view(), validation.nodes));
  const double target_norm = compute_inner_product(validation.values, validation.values);
  std::vector<double> gram, correlations;
  double min_error = target_norm;
  for (Index i = 0; i < count; ++i) {
    for (const Matrix& other : rows) gram.push_back(compute_inner_product(rows[i], other));
    correlations.push_back(compute_inner_product(rows[i], validation.values));
    min_error = std::min(min_error, target_norm - 2 * correlations[i] + gram[i * count + i]);
  }
  // The weights have a Gaussian prior, and the best candidate's error estimates the noise variance of a row.
  constexpr double kWeightPrecision = 5;
  const double penalty =
      kWeightPrecision * std::max(min_error, 0.0) / std::max<double>(std::ssize(validation.nodes), 1) + 1e-12;
  const double equal_weight = 1 / static_cast<double>(count);
  std::vector<double> weights(count, equal_weight);
  // Projected coordinate descent.
  for (int sweep = 0; sweep < kSweepCount; ++sweep) {
    for (Index i = 0; i < count; ++i) {
      const double slope =
          std::inner_product(weights.begin(), weights.end(), &gram[i * count], -correlations[i]) +
          penalty * (weights[i] - equal_weight);
      weights[i] = std::max(weights[i] - slope / (gram[i * count + i] + penalty), 0.0);
    }
  }
  Matrix blend(1, count);
  std::ranges::copy(weights, blend[0]);
  return blend;
}

Matrix apply_blend(std::span<const Matrix> candidates, const Matrix& blend) {
  Matrix sum(candidates[0].rows(), candidates[0].columns());
  for (Index i = 0; i < std::ssize(candidates); ++i) add_scaled_matrix(sum, blend[0][i], candidates[i]);
  return sum;
}

}  // namespace hiergraph
