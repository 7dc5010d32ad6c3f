#include "models/uhgr_contrast.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "autograd/eager.h"
#include "clustering/clusterers.h"
#include "models/randomized.h"
#include "models/uhgr.h"

namespace hiergraph {
namespace {

// The symmetric operator that gives each node the mean of the other members of its community, summed over the
// top levels of several Louvain hierarchies.
class CommunityContexts {
 public:
  CommunityContexts(const Graph& graph, std::uint64_t seed) : self_weights_(graph.rows()) {
    constexpr int kHierarchyCount = 3;
    std::vector<SparseMatrix> levels;
    for (int index = 0; index < kHierarchyCount; ++index) {
      const auto memberships = louvain(graph, {derive_key(seed, index)}).memberships();
      if (!memberships.empty())
        levels.push_back(members_of(memberships.back(), std::ranges::max(memberships.back()) + 1));
    }
    members_ = stack_rows(levels, graph.rows());
    communities_ = transpose(members_);
    for (NodeId v = 0; v < graph.rows(); ++v) {
      for (Index e = communities_.offsets[v]; e < communities_.offsets[v + 1]; ++e) {
        const Index other_count = members_.row_size(communities_.indices[e]) - 1;
        communities_.values[e] = other_count > 0 ? 1 / static_cast<float>(other_count) : 0;
        self_weights_[v] += communities_.values[e];
      }
    }
  }

  Matrix operator()(const Matrix& x) const {
    Matrix contexts = nn::multiply(communities_, nn::multiply(members_, x));
    for (Index v = 0; v < x.rows(); ++v) {
      for (Index c = 0; c < x.columns(); ++c) contexts[v][c] -= self_weights_[v] * x[v][c];
    }
    return contexts;
  }

 private:
  SparseMatrix members_, communities_;
  std::vector<float> self_weights_;
};

// Sparse features, with each column weighted by its inverse document frequency.
class WeightedFeatures {
 public:
  explicit WeightedFeatures(const SparseMatrix& features)
      : rows_(features), column_weights_(features.columns) {
    const auto row_count = static_cast<float>(features.rows());
    for (const NodeId column : features.indices) ++column_weights_[column];
    for (float& weight : column_weights_) weight = 1 + std::log((1 + row_count) / (1 + weight));
    for (Index e = 0; e < features.entries(); ++e) {
      mean_row_sum_ += std::abs(features.values[e]) / row_count;
      rows_.values[e] *= column_weights_[features.indices[e]];
    }
    columns_ = transpose(rows_);
  }

  Matrix multiply(const Matrix& x) const { return nn::multiply(rows_, x); }
  Matrix multiply_transposed(const Matrix& x) const { return nn::multiply(columns_, x); }

  // Converts a map of the weighted features into one of the original features, whose mean output is zero if
  // those are non-negative. The layer's bias cannot center the output, since it is added after the
  // aggregation.
  Matrix convert_map(Matrix map) const {
    const Matrix moments = nn::moments_of(multiply(map));
    for (Index r = 0; r < map.rows(); ++r) {
      for (Index c = 0; c < map.columns(); ++c)
        map[r][c] = column_weights_[r] * map[r][c] - static_cast<float>(moments[0][c] / mean_row_sum_);
    }
    return map;
  }

 private:
  SparseMatrix rows_, columns_;
  std::vector<float> column_weights_;
  double mean_row_sum_ = 0;
};

double compute_frobenius_norm(const Matrix& x) {
  return std::sqrt(std::inner_product(x[0], x[x.rows()], x[0], 0.0));
}

}  // namespace

void initialize_by_contrast(nn::Weights& weights, const ModelConfig& config, const GraphBatch& batch) {
  constexpr Index kMaxComponents = 128;
  if (!batch.sparse_features || batch.graph->entries() == 0) return;
  const WeightedFeatures features(batch.sparse_features->matrix());
  const Index feature_count = batch.sparse_features->columns(), hidden_dim = *config.width;
  std::function<Matrix(const Matrix&)> compute_contexts = [&](const Matrix& x) {
    return nn::multiply(batch.smoothing()->matrix(), x);
  };
  if (pooled_levels(config) > 0) compute_contexts = CommunityContexts(*batch.graph, *config.seed);
  const auto multiply_covariance = [&](const Matrix& basis) {
    return features.multiply_transposed(
        center_columns(compute_contexts(center_columns(features.multiply(basis)))));
  };

  Random random(*config.seed, "contrast");
  Eigensystem system = compute_leading_eigensystem(feature_count, std::min(kMaxComponents, hidden_dim),
                                                   multiply_covariance, random);
  for (float& value : system.values) value = std::sqrt(std::max(value, 0.0F));
  // A random isometry spreads the components over all hidden units.
  Matrix isometry = draw_normal_matrix(hidden_dim, system.vectors.columns(), random);
  isometry = nn::multiply(isometry, compute_whitening(nn::multiply_transposed(isometry, isometry)));
  const Matrix map =
      nn::multiply(features.convert_map(scale_columns(std::move(system.vectors), system.values)),
                   nn::transposed(isometry));
  const double map_norm = compute_frobenius_norm(map);
  if (!std::isnormal(map_norm)) return;

  const char* name = *config.encoder == EncoderKind::kGin ? "layer1.inner" : "layer1.weights";
  Matrix& layer_weights = weights[name] = Matrix(feature_count, hidden_dim);
  Random layer_random(*config.seed, name);
  nn::glorot(layer_weights.view(), layer_random);
  const auto scale = static_cast<float>(compute_frobenius_norm(layer_weights) / map_norm);
  kernels::run_cpu(kernels::Scale{map.view(), layer_weights.view(), scale, {.add = layer_weights.view()}});
}

}  // namespace hiergraph
