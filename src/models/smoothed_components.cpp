// Subspace iteration (Halko et al., 2011) on P X, where P smooths and centres. P X is never formed.

#include "models/smoothed_components.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "autograd/eager.h"
#include "core/random.h"
#include "graph/adjacency.h"

namespace hiergraph {
namespace {

constexpr float kRestart = 0.1F;

constexpr int kIterations = 4;
constexpr Index kSpareComponents = 8;

// The leading `count` eigenvectors of x^T x, each times its eigenvalue to `power`.
Matrix scaled_eigenvectors(const Matrix& x, Index count, double power) {
  const Matrix gram = nn::multiply_transposed(x, x);
  const Index size = gram.rows();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::MatrixXd::NullaryExpr(size, size, [&](Index r, Index c) { return double{gram[r][c]}; }));
  Matrix vectors(size, count);
  for (Index c = 0; c < count; ++c) {
    const double value = solver.eigenvalues()[size - 1 - c];
    if (value <= 1e-7 * solver.eigenvalues()[size - 1]) break;  // the rest is rounding
    for (Index r = 0; r < size; ++r)
      vectors[r][c] = static_cast<float>(solver.eigenvectors()(r, size - 1 - c) * std::pow(value, power));
  }
  return vectors;
}

Matrix orthonormal(const Matrix& x) { return nn::multiply(x, scaled_eigenvectors(x, x.columns(), -0.5)); }

Matrix centred(Matrix x) {
  std::vector<double> sums(x.columns());
  for (Index r = 0; r < x.rows(); ++r) std::ranges::transform(sums, x.row(r), sums.begin(), std::plus());
  for (Index r = 0; r < x.rows(); ++r) {
    for (Index c = 0; c < x.columns(); ++c)
      x[r][c] -= static_cast<float>(sums[c] / static_cast<double>(x.rows()));
  }
  return x;
}

// (D + I)^-1 (A + I). The symmetric form would make the leading component the degree.
SparseMatrix random_walk(Graph graph) {
  const double unit = mean_weight(graph);
  for (float& weight : graph.values) weight = static_cast<float>(weight / unit);
  SparseMatrix walk = aggregation_matrix(graph, Aggregation::kSum);
  const std::vector<double> sums = row_sums(walk);
  for (NodeId v = 0; v < walk.rows(); ++v) {
    for (float& weight : walk.values_of(v)) weight = static_cast<float>(weight / sums[v]);
  }
  return walk;
}

// Personalised PageRank: unlike a plain power of the walk, it keeps small communities apart.
Matrix smoothed(const SparseMatrix& walk, const Matrix& start, int steps) {
  Matrix x = start, next = start;
  for (int step = 0; step < steps; ++step) {
    nn::multiply(walk, x.view(), next.view(), 1 - kRestart, {.add = start.view(), .add_scale = kRestart});
    std::swap(x, next);
  }
  return x;
}

}  // namespace

SparseMatrix tf_idf(FeatureMatrix features) {
  const auto* dense = std::get_if<Matrix>(&features);
  SparseMatrix x = dense != nullptr ? to_sparse(dense->view()) : std::get<SparseMatrix>(std::move(features));
  std::vector<double> weights(x.columns);
  for (const NodeId column : x.indices) ++weights[column];
  for (double& weight : weights) weight = 1 + std::log((1 + x.rows()) / (1 + weight));
  for (Index e = 0; e < x.entries(); ++e) x.values[e] *= static_cast<float>(weights[x.indices[e]]);
  for (NodeId v = 0; v < x.rows(); ++v) {
    double squares = kernels::kSquaredNormFloor;
    for (const float value : x.values_of(v)) squares += value * value;
    for (float& value : x.values_of(v)) value /= static_cast<float>(std::sqrt(squares));
  }
  return x;
}

SparseMatrix membership_features(NodeId nodes, std::span<const Partition> levels) {
  SparseMatrix features{.columns = nodes};
  for (NodeId v = 0; v < nodes; ++v) {
    features.add(v, 1);
    features.columns = nodes;
    for (const Partition& level : levels) {
      features.add(features.columns + level.group_of[v], 1);
      features.columns += level.count;
    }
    features.end_row();
  }
  return features;
}

Matrix smoothed_components(const Graph& graph, const SparseMatrix& x, const Smoothing& smoothing,
                           std::uint64_t seed) {
  const SparseMatrix x_back = transpose(x), walk = random_walk(graph), walk_back = transpose(walk);
  const Index count = std::min(smoothing.count, x.columns);
  Matrix basis(x.columns, std::min(count + kSpareComponents, x.columns));
  Random random(seed, "components");
  for (Index r = 0; r < basis.rows(); ++r) {
    for (float& value : basis.row(r)) value = static_cast<float>(random.normal());
  }
  const auto project = [&] { return centred(smoothed(walk, nn::multiply(x, basis), smoothing.steps)); };
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    basis = orthonormal(nn::multiply(x_back, smoothed(walk_back, orthonormal(project()), smoothing.steps)));
  }
  const Matrix projected = project(),
               components = nn::multiply(projected, scaled_eigenvectors(projected, count, 0));
  // In one or two dimensions, the direction alone would say too little.
  return count > 2 ? nn::unit_rows(components) : components;
}

}  // namespace hiergraph
