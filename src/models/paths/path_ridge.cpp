#include "models/paths/path_ridge.h"

#include <cmath>

#include "autograd/eager.h"
#include "core/random.h"

namespace hiergraph {
namespace {

// Returns the inner product of each column of `a` with that of `b`.
std::vector<double> multiply_columns(const Matrix& a, const Matrix& b) {
  std::vector<double> sums(a.columns());
  for (Index row = 0; row < a.rows(); ++row) {
    for (Index c = 0; c < a.columns(); ++c) sums[c] += double{a[row][c]} * b[row][c];
  }
  return sums;
}

void scale_matrix(Matrix& x, float factor) { kernels::run_cpu(kernels::Scale{x.view(), x.view(), factor}); }

}  // namespace

Matrix compute_masked_means(const Matrix& x, const Matrix& mask) {
  const std::vector<double> sums = multiply_columns(x, mask), counts = multiply_columns(mask, mask);
  Matrix means(1, x.columns());
  for (Index c = 0; c < x.columns(); ++c)
    means[0][c] = static_cast<float>(sums[c] / std::max(counts[c], 1.0));
  return means;
}

void centre_masked(Matrix& x, const Matrix& mask) {
  const Matrix means = compute_masked_means(x, mask);
  for (Index row = 0; row < x.rows(); ++row) {
    for (Index c = 0; c < x.columns(); ++c) x[row][c] = mask[row][c] * (x[row][c] - means[0][c]);
  }
}

PathRidge::PathRidge(PathSteps& steps, std::vector<Path> paths, std::span<const NodeId> nodes)
    : paths_(std::move(paths)), steps_(paths_.size()), transposed_steps_(paths_.size()) {
  steps_[0].ends.assign_range(nodes);
  for (Index p = 1; p < std::ssize(paths_); ++p) {
    steps_[p] = steps.make_step(paths_[p].step, steps_[paths_[p].parent].ends);
    transposed_steps_[p] = transpose(steps_[p].matrix);
  }
}

// Returns zeros with a row for each end of each path.
std::vector<Matrix> PathRidge::make_path_matrices(Index column_count) const {
  std::vector<Matrix> matrices;
  matrices.reserve(steps_.size());
  for (const StepMatrix& step : steps_) matrices.emplace_back(std::ssize(step.ends), column_count);
  return matrices;
}

// Sets `products` to F^T x for the matrix F of each path.
void PathRidge::multiply_transposed(const Matrix& x, std::vector<Matrix>& products) const {
  products[0] = x;
  for (Index p = 1; p < std::ssize(paths_); ++p) {
    if (products[p].rows() > 0)
      nn::multiply(transposed_steps_[p], products[paths_[p].parent].view(), products[p].view());
  }
}

// Sets `terms[0]` to the sum over the paths of variance^exponent F term, and overwrites the other terms.
void PathRidge::sum_paths(std::vector<Matrix>& terms, float exponent) const {
  std::vector<float> factors;  // that each term has yet to be multiplied by
  factors.reserve(paths_.size());
  for (const Path& path : paths_) factors.push_back(std::pow(path.variance, exponent));
  for (Index p = std::ssize(paths_) - 1; p > 0; --p) {
    if (terms[p].rows() == 0) continue;
    const View sums = terms[paths_[p].parent].view();
    nn::multiply(steps_[p].matrix, terms[p].view(), sums, factors[p],
                 {.add = sums, .add_scale = std::exchange(factors[paths_[p].parent], 1)});
  }
  scale_matrix(terms[0], factors[0]);
}

// These are conjugate gradients on the coefficients, whose objective falls in every iteration, so stopping
// early only regularises. Each vector is represented by its dual x, for which the coefficients are variance
// F^T x (Gratton and Tshimanga, 2009). A column's stopping rule reads only that column.
PathRidge::DualSolution PathRidge::solve_dual(const Matrix& targets, const Matrix& mask) const {
  constexpr int kMaxIterations = 40;
  constexpr double kMinRelativeGain = 1e-3;
  const Index row_count = targets.rows(), count = targets.columns();
  DualSolution solution{Matrix(row_count, count), targets};
  centre_masked(solution.residuals, mask);
  Matrix gradient = solution.residuals, direction(row_count, count), change(row_count, count);
  std::vector<Matrix> products = make_path_matrices(count);
  std::vector<double> objectives = multiply_columns(gradient, gradient), norms(count);
  std::vector<float> momenta(count), step_sizes(count);
  std::vector<bool> is_active(count, true);
  for (int iteration = 0; iteration < kMaxIterations && std::ranges::contains(is_active, true); ++iteration) {
    multiply_transposed(gradient, products);
    sum_paths(products, 1);
    Matrix& product = products[0];
    centre_masked(product, mask);
    const std::vector<double> previous_norms = std::exchange(norms, multiply_columns(gradient, product));
    for (Index c = 0; c < count; ++c) {
      is_active[c] = is_active[c] && norms[c] > 0;
      momenta[c] = is_active[c] && iteration > 0 ? static_cast<float>(norms[c] / previous_norms[c]) : 0;
    }
    for (Index row = 0; row < row_count; ++row) {
      for (Index c = 0; c < count; ++c) {
        direction[row][c] = gradient[row][c] + momenta[c] * direction[row][c];
        change[row][c] = product[row][c] + momenta[c] * change[row][c];
      }
    }
    const std::vector<double> penalties = multiply_columns(direction, change),
                              squares = multiply_columns(change, change);
    for (Index c = 0; c < count; ++c) {
      step_sizes[c] = is_active[c] ? static_cast<float>(norms[c] / (std::abs(penalties[c]) + squares[c])) : 0;
      const double gain = step_sizes[c] * norms[c];
      objectives[c] -= gain;
      is_active[c] = is_active[c] && gain > kMinRelativeGain * std::abs(objectives[c]);
    }
    for (Index row = 0; row < row_count; ++row) {
      for (Index c = 0; c < count; ++c) {
        solution.duals[row][c] += step_sizes[c] * direction[row][c];
        solution.residuals[row][c] -= step_sizes[c] * change[row][c];
        gradient[row][c] -= step_sizes[c] * (direction[row][c] + change[row][c]);
      }
    }
  }
  return solution;
}

PathRidge::Solution PathRidge::solve(const Matrix& targets, const Matrix& mask) const {
  std::vector<Matrix> products = make_path_matrices(targets.columns());
  multiply_transposed(solve_dual(targets, mask).duals, products);
  Solution solution{std::vector<NodeValues>(paths_.size()), {}};
  for (Index p = 1; p < std::ssize(paths_); ++p) {
    if (paths_[p].variance == 0) continue;
    solution.coefficients[p] = {steps_[p].ends, products[p]};
    scale_matrix(solution.coefficients[p].values, paths_[p].variance);
  }
  sum_paths(products, 1);
  kernels::run_cpu(kernels::Scale{products[0].view(), products[0].view(), -1, {.add = targets.view()}});
  solution.intercepts = compute_masked_means(products[0], mask);
  return solution;
}

// MacKay's (1992) update multiplies a variance by the squared norm of the path's coefficients, divided by its
// expectation under the prior. Regressions on samples from the prior estimate that expectation.
std::vector<Path> PathRidge::fit_variances(const Matrix& targets, std::uint64_t seed) {
  constexpr int kRoundCount = 3;
  constexpr Index kMinSampleCount = 8;
  const Index target_count = targets.columns(), count = padded(target_count + kMinSampleCount);
  // With few rows, the variances stay near their initial values, which generalises better.
  const double max_factor = std::clamp(std::sqrt(static_cast<double>(targets.rows()) / 512), 1.4, 4.0);
  const auto compute_ratio = [&](const Matrix& x) {
    const std::vector<double> squares = multiply_columns(x, x);
    return std::ranges::fold_left(std::span(squares).first(target_count), 1e-30, std::plus()) /
           std::ranges::fold_left(std::span(squares).subspan(target_count), 1e-30, std::plus());
  };
  Matrix mask(targets.rows(), count);
  for (Index row = 0; row < mask.rows(); ++row) std::ranges::fill(mask.row(row), 1);
  std::vector<Matrix> terms = make_path_matrices(count);
  Random random(seed, "path variances");
  for (int round = 0; round < kRoundCount; ++round) {
    for (Matrix& term : terms) {
      for (Index row = 0; row < term.rows(); ++row) {
        const std::uint64_t bits = random.next();
        for (Index c = 0; c < count; ++c) term[row][c] = (bits >> (c % 64) & 1) == 0 ? -1 : 1;
      }
    }
    paths_[0].variance = 1;  // the noise
    sum_paths(terms, 0.5);
    paths_[0].variance = 0;
    for (Index row = 0; row < targets.rows(); ++row) std::ranges::copy(targets.row(row), terms[0][row]);
    const DualSolution solution = solve_dual(terms[0], mask);
    multiply_transposed(solution.duals, terms);
    const double noise_ratio = compute_ratio(solution.residuals);
    for (Index p = 1; p < std::ssize(paths_); ++p)
      paths_[p].variance *=
          static_cast<float>(std::clamp(compute_ratio(terms[p]) / noise_ratio, 1 / max_factor, max_factor));
  }
  return paths_;
}

}  // namespace hiergraph
