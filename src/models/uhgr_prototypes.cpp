#include "models/uhgr_prototypes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "autograd/eager.h"
#include "autograd/ops.h"
#include "evaluation/metrics.h"
#include "models/randomized.h"

namespace hiergraph {
namespace {

constexpr Index kMaxDecorrelatedComponents = 192;

Matrix exponentiate_similarities(Matrix similarities) {
  constexpr float kInverseTemperature = 2;
  for (Index row = 0; row < similarities.rows(); ++row) {
    for (float& value : similarities.row(row)) value = std::exp(kInverseTemperature * (value - 1));
  }
  return similarities;
}

// Lloyd's algorithm on unit vectors. `kmeans` is too slow for a thousand centers, since it seeds them one by
// one.
void move_centers(Matrix& centers, const Matrix& points, Random& random) {
  constexpr int kIterationCount = 3;
  std::vector<NodeId> center_of =
      positions_in(draw_sample(sequence(points.rows()), centers.rows(), random.next()), points.rows());
  const Matrix initial = centers;
  for (int iteration = 0;; ++iteration) {
    const SparseMatrix members = members_of(center_of, centers.rows());
    const Matrix means = nn::unit_rows(nn::multiply(members, points));
    for (Index c = 0; c < centers.rows(); ++c)
      std::ranges::copy((members.row_size(c) > 0 ? means : initial).row(c), centers[c]);
    if (iteration == kIterationCount) return;
    const Matrix similarities = nn::multiply(points, nn::transposed(centers));
    for (Index i = 0; i < points.rows(); ++i) center_of[i] = largest_column(similarities.row(i));
  }
}

}  // namespace

Index count_graph_prototypes(const ModelConfig& config) { return std::min(8 * *config.width, 2048); }

// More columns than a few graphs can support would only add noise to their pooled activations.
Index choose_node_prototype_count(const ModelConfig& config, Index graph_count) {
  constexpr Index kGraphsPerPrototype = 8;
  return std::min(divide_up(graph_count, kGraphsPerPrototype), count_graph_prototypes(config) / 2);
}

PrototypeLayer::PrototypeLayer(std::string name, Index input_dim, Index prototype_count,
                               double whitening_exponent)
    : name_(std::move(name)),
      input_dim_(input_dim),
      prototype_count_(prototype_count),
      component_count_(std::min(input_dim, kMaxDecorrelatedComponents)),
      whitening_exponent_(whitening_exponent) {}

void PrototypeLayer::draw_weights(nn::Weights& weights, std::uint64_t seed) const {
  Random random(seed, name_);
  weights[name_ + ".bias"] = Matrix(1, input_dim_);
  weights[name_ + ".components"] = Matrix(input_dim_, component_count_);
  weights[name_ + ".corrections"] = Matrix(component_count_, input_dim_);
  weights[name_ + ".centers"] =
      nn::transposed(nn::unit_rows(draw_normal_matrix(prototype_count_, input_dim_, random)));
}

// Shrinks each leading principal component towards the last one, and leaves the remaining directions
// unchanged.
void PrototypeLayer::fit_decorrelation(nn::Weights& weights, const Matrix& points, Random& random) const {
  constexpr float kRelativeFloor = 0.03F;  // of the variances, relative to their mean
  const Matrix centered = center_columns(points), moments = nn::moments_of(points);
  Eigensystem system = compute_leading_eigensystem(
      input_dim_, component_count_,
      [&](const Matrix& basis) { return nn::multiply_transposed(centered, nn::multiply(centered, basis)); },
      random);
  const float mean_variance =
      std::reduce(moments.row(1).begin(), moments.row(1).end()) / static_cast<float>(input_dim_);
  const float floor =
      (kRelativeFloor * mean_variance + kernels::kVarianceFloor) * static_cast<float>(points.rows());
  const float last = std::max(system.values.back(), 0.0F) + floor;
  for (float& value : system.values)
    value = static_cast<float>(std::pow(last / (std::max(value, 0.0F) + floor), whitening_exponent_) - 1);
  std::ranges::transform(moments.row(0), weights.at(name_ + ".bias")[0], std::negate());
  weights[name_ + ".corrections"] = nn::transposed(scale_columns(system.vectors, system.values));
  weights[name_ + ".components"] = std::move(system.vectors);
}

void PrototypeLayer::fit_weights(nn::Weights& weights, const Matrix& points, std::uint64_t seed) const {
  Random random(seed, name_ + ".fit");
  fit_decorrelation(weights, points, random);
  nn::Tape tape;
  nn::Parameters parameters(tape, weights);
  const Matrix directions =
      nn::evaluate(tape, record_directions(tape, parameters, tape.constant(points.view()), 1));
  Matrix centers = nn::transposed(weights.at(name_ + ".centers"));
  move_centers(centers, directions, random);
  weights[name_ + ".centers"] = nn::transposed(centers);
}

nn::Var PrototypeLayer::record_directions(nn::Tape& tape, nn::Parameters& parameters, nn::Var x,
                                          float length) const {
  x = nn::scale(tape, x, 1, {.bias = parameters.bias(name_ + ".bias", input_dim_)});
  const nn::Var scores =
      nn::linear(tape, x, parameters.get(name_ + ".components", input_dim_, component_count_));
  const nn::Var corrections = parameters.get(name_ + ".corrections", component_count_, input_dim_);
  return nn::normalize(tape, nn::linear(tape, scores, corrections, {.add = x}), length);
}

nn::Var PrototypeLayer::record_similarities(nn::Tape& tape, nn::Parameters& parameters, nn::Var x,
                                            float scale) const {
  return nn::linear(tape, record_directions(tape, parameters, x, scale),
                    parameters.get(name_ + ".centers", input_dim_, prototype_count_));
}

void PrototypeLayer::fit_kernel_map(nn::Weights& weights) const {
  const Matrix& centers = weights.at(name_ + ".centers");
  weights[name_ + ".whitening"] =
      compute_whitening(exponentiate_similarities(nn::multiply_transposed(centers, centers)));
}

Matrix PrototypeLayer::apply_kernel_map(const nn::Weights& weights, const Matrix& x) const {
  nn::Tape tape;
  nn::Parameters parameters(tape, weights);
  Matrix similarities = nn::evaluate(tape, record_similarities(tape, parameters, tape.constant(x.view()), 1));
  return nn::multiply(exponentiate_similarities(std::move(similarities)),
                      nn::find_weights(weights, name_ + ".whitening", prototype_count_, prototype_count_));
}

}  // namespace hiergraph
