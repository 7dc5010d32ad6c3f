#include "tasks/tabular/table_ridge.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <ranges>

#include "autograd/eager.h"
#include "core/parallel.h"

namespace hiergraph {
namespace {

// Its rows are the lower limit of each column, the upper limit, and the coefficients of each output.
constexpr const char* kRidgeMatrix = "table.ridge";
constexpr Index kMinRow = 0, kMaxRow = 1, kFirstCoefficientRow = 2;

// Multiplies row i of `x` by `factors[i]`, after subtracting the means under the weights `factors[i]^2`.
Matrix center_weighted(Matrix x, std::span<const float> factors) {
  Matrix row_weights(x.rows(), 1);
  for (Index row = 0; row < x.rows(); ++row) row_weights[row][0] = factors[row] * factors[row];
  const Matrix means = nn::multiply_transposed(row_weights, x);
  for (Index row = 0; row < x.rows(); ++row) {
    for (Index c = 0; c < x.columns(); ++c) x[row][c] = factors[row] * (x[row][c] - means[0][c]);
  }
  return x;
}

// Returns the square roots of weights that sum to 1, and double with each quarter of the rows.
std::vector<float> compute_recency_factors(Index row_count) {
  std::vector<float> factors(row_count);
  double total = 0;
  for (Index row = 0; row < row_count; ++row) {
    factors[row] = std::exp2(2 * static_cast<float>(row) / static_cast<float>(row_count));
    total += factors[row] * factors[row];
  }
  for (float& factor : factors) factor /= static_cast<float>(std::sqrt(total));
  return factors;
}

Matrix compute_block_moments(const Matrix& x, Index begin, Index end) {
  return nn::moments_of(Matrix(ConstView{x[begin], end - begin, x.columns()}));
}

// A regression extrapolates badly, so inputs are clamped to three standard deviations of the latest rows.
void set_recent_limits(const Matrix& x, Matrix& ridge) {
  const Matrix moments =
      compute_block_moments(x, x.rows() - std::min(x.rows(), std::max<Index>(x.rows() / 4, 500)), x.rows());
  for (Index c = 0; c < x.columns(); ++c) {
    const float margin = 3 * std::sqrt(std::max(moments[1][c], 0.0F));
    ridge[kMinRow][c] = moments[0][c] - margin;
    ridge[kMaxRow][c] = moments[0][c] + margin;
  }
}

// Returns whether most of each column's variance is within periods, and not between them.
std::vector<bool> find_stationary_columns(const Matrix& x) {
  constexpr float kMinFraction = 0.7F;
  const Index period_count = std::clamp<Index>(x.rows() / 50, 1, 16);
  std::vector<float> variances(x.columns());
  for (Index period = 0; period < period_count; ++period) {
    const Matrix moments =
        compute_block_moments(x, period * x.rows() / period_count, (period + 1) * x.rows() / period_count);
    for (Index c = 0; c < x.columns(); ++c) variances[c] += moments[1][c] / static_cast<float>(period_count);
  }
  const Matrix moments = nn::moments_of(x);
  std::vector<bool> is_stationary(x.columns());
  for (Index c = 0; c < x.columns(); ++c) is_stationary[c] = variances[c] > kMinFraction * moments[1][c];
  return is_stationary;
}

// Returns the estimates up to a constant, which the score blend of the trees supplies.
Matrix estimate_targets(ConstView ridge, const Matrix& features) {
  const Index output_count = ridge.rows - kFirstCoefficientRow;
  const Matrix coefficients =
      nn::transposed(Matrix(ConstView{ridge[kFirstCoefficientRow], output_count, ridge.columns}));
  Matrix estimates(features.rows(), output_count);
  parallel_ranges(features.rows(), 256, [&](Index begin, Index end) {
    Matrix block(end - begin, features.columns());
    for (Index row = begin; row < end; ++row) {
      for (Index c = 0; c < block.columns(); ++c) {
        const float low = ridge[kMinRow][c], high = ridge[kMaxRow][c];
        block[row - begin][c] = std::min(std::max(features[row][c], low), high) - (low + high) / 2;
      }
    }
    const Matrix products = nn::multiply(block, coefficients);
    std::copy_n(products[0], products.view().size(), estimates[begin]);
  });
  return estimates;
}

// Unlike the squared error, it does not depend on a drift of the mean or on the scale of the estimates.
double compute_correlation(Matrix estimates, const Matrix& targets) {
  const Matrix moments = nn::moments_of(estimates);
  double product = 0;
  for (Index row = 0; row < targets.rows(); ++row) {
    for (Index t = 0; t < targets.columns(); ++t)
      product += (estimates[row][t] - moments[0][t]) * targets[row][t];
  }
  return product / std::sqrt(std::ranges::fold_left(moments.row(1), 1e-20, std::plus()));
}

// The normal equations of the columns that correlate most with the targets.
struct RidgeSystem {
  std::vector<NodeId> columns;
  std::vector<float> scales;  // of all columns; the prior standard deviations of their coefficients
  Eigen::MatrixXd gram, products;

  RidgeSystem(const Matrix& x, const Matrix& y, Index max_columns)
      : columns(sequence(x.columns())), scales(x.columns()) {
    constexpr float kVarianceFloor = 0.1F;  // so that a nearly constant column is not scaled up
    const Matrix moments = nn::moments_of(x), covariances = nn::multiply_transposed(x, y);
    std::vector<float> relevances(x.columns());
    for (Index c = 0; c < x.columns(); ++c) {
      const float variance = static_cast<float>(x.rows()) * (moments[1][c] + moments[0][c] * moments[0][c]);
      scales[c] = 1 / std::sqrt(variance + kVarianceFloor);
      for (const float covariance : covariances.row(c))
        relevances[c] = std::hypot(relevances[c], covariance * scales[c]);
    }
    std::ranges::stable_sort(columns, std::greater(), [&](NodeId c) { return relevances[c]; });
    columns.resize(std::min(x.columns(), max_columns));
    const float mean = std::ranges::fold_left(select(relevances, columns), 1e-20F, std::plus()) /
                       static_cast<float>(columns.size());
    for (const NodeId c : columns) scales[c] *= std::sqrt(relevances[c] / mean);

    const Index size = std::ssize(columns);
    Matrix design(x.rows(), size);
    for (Index row = 0; row < x.rows(); ++row)
      std::ranges::transform(columns, design[row], [&](NodeId c) { return x[row][c] * scales[c]; });
    const Matrix sums = nn::multiply_transposed(design, design);
    gram = Eigen::MatrixXd::NullaryExpr(size, size, [&](Index i, Index j) { return double{sums[i][j]}; });
    products = Eigen::MatrixXd::NullaryExpr(size, y.columns(), [&](Index i, Index t) {
      return double{covariances[columns[i]][t] * scales[columns[i]]};
    });
  }

  void solve(double penalty, Matrix& ridge) const {
    Eigen::MatrixXd regularized = gram;
    regularized.diagonal().array() += penalty;
    const Eigen::MatrixXd solution = regularized.llt().solve(products);
    for (Index t = 0; t < solution.cols(); ++t) {
      for (const auto [i, c] : std::views::enumerate(columns))
        ridge[kFirstCoefficientRow + t][c] = static_cast<float>(solution(i, t)) * scales[c];
    }
  }
};

}  // namespace

RidgeFit fit_table_ridge(const BoostingRows& training, const BoostingRows& validation,
                         std::span<const double> penalties, Index max_columns, nn::Weights& weights) {
  constexpr Index kMaxRidgeRows = 1 << 15;
  const std::vector<NodeId> rows =
      sample_at_most(sequence(training.features.rows()), kMaxRidgeRows, Random(0, "ridge rows"));
  Matrix x = select_rows(training.features.view(), rows);
  Matrix ridge(kFirstCoefficientRow + training.targets.columns(), x.columns());
  set_recent_limits(x, ridge);
  const std::vector<bool> is_stationary = find_stationary_columns(x);
  const std::vector<float> factors = compute_recency_factors(x.rows());
  const RidgeSystem system(center_weighted(std::move(x), factors),
                           center_weighted(select_rows(training.targets.view(), rows), factors), max_columns);

  const auto compute_score = [&](double penalty) {
    system.solve(penalty, ridge);
    return compute_correlation(estimate_targets(ridge.view(), validation.features), validation.targets);
  };
  std::vector<double> scores(1);
  if (validation.features.rows() > 0) scores.assign_range(std::views::transform(penalties, compute_score));
  const double penalty = penalties[std::ranges::max_element(scores) - scores.begin()];
  system.solve(penalty, ridge);
  weights[kRidgeMatrix] = std::move(ridge);
  constexpr Index kStationaryColumns = 64;
  return {penalty, {std::from_range, system.columns | std::views::filter([&](NodeId c) {
                                       return is_stationary[c];
                                     }) | std::views::take(kStationaryColumns)}};
}

void write_ridge_scores(const nn::Weights& weights, Index output_count, Matrix& features) {
  if (!weights.contains(kRidgeMatrix)) return;
  const Matrix estimates = estimate_targets(
      nn::find_weights(weights, kRidgeMatrix, kFirstCoefficientRow + output_count, features.columns()).view(),
      features);
  for (Index row = 0; row < features.rows(); ++row) std::ranges::copy(estimates.row(row), features[row]);
}

}  // namespace hiergraph
