#include "tasks/edge/factorization.h"

#include <array>
#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr Index kRank = Factorization::kRank;
using RankVector = std::array<float, kRank>;
using RankMatrix = std::array<RankVector, kRank>;

// Moves each node's bias to the shrunken mean of its labels' residuals, and updates `residuals`.
void update_biases(const SparseMatrix& edges_of, Matrix& biases, Matrix& residuals) {
  constexpr double kPriorCount = 3;
  parallel_ranges(edges_of.rows(), 512, [&](Index begin, Index end) {
    for (Index v = begin; v < end; ++v) {
      for (Index t = 0; t < residuals.columns(); ++t) {
        double sum = -kPriorCount * biases[v][t];
        for (const NodeId e : edges_of.indices_of(v)) sum += residuals[e][t];
        const auto step = static_cast<float>(sum / (kPriorCount + static_cast<double>(edges_of.row_size(v))));
        biases[v][t] += step;
        for (const NodeId e : edges_of.indices_of(v)) residuals[e][t] -= step;
      }
    }
  });
}

// Gauss-Jordan elimination. `matrix` is positive definite, so it needs no pivoting.
RankMatrix invert(RankMatrix matrix) {
  for (Index k = 0; k < kRank; ++k) {
    RankVector pivot_row = matrix[k];
    const float reciprocal = 1 / std::exchange(pivot_row[k], 1);
    for (float& value : pivot_row) value *= reciprocal;
    for (RankVector& row : matrix) {
      const float factor = std::exchange(row[k], 0);
      for (Index j = 0; j < kRank; ++j) row[j] -= factor * pivot_row[j];
    }
    matrix[k] = pivot_row;
  }
  return matrix;
}

// The posterior of the factors of the sources, or of the targets.
struct FactorSide {
  std::vector<NodeId> nodes;  // of each edge, or kNone for an edge that is left out
  Partition slots;            // numbers the nodes that have edges
  SparseMatrix edges_of;      // a row for each slot
  Index block_count;
  Matrix means;
  std::vector<RankMatrix> moments;  // the second moments, summed over the blocks
  RankVector prior_variances{};

  FactorSide(std::vector<NodeId> endpoints, Index node_count, Index blocks, float variance, Random random)
      : nodes(std::move(endpoints)),
        slots(compact(nodes, node_count)),
        edges_of(members_of(slots.group_of, slots.count)),
        block_count(blocks),
        means(slots.count, blocks * kRank),
        moments(slots.count) {
    prior_variances.fill(variance);
    for (NodeId slot = 0; slot < slots.count; ++slot) {
      for (float& value : means.row(slot)) value = static_cast<float>(std::sqrt(variance) * random.normal());
      set_moments(slot, {}, 0);
    }
  }

  void set_moments(Index slot, const RankMatrix& covariance, float covariance_scale) {
    for (Index i = 0; i < kRank; ++i) {
      RankVector row = covariance[i];
      for (float& value : row) value *= covariance_scale * static_cast<float>(block_count);
      for (const float* mean = means[slot]; mean < means[slot] + means.columns(); mean += kRank) {
        for (Index j = 0; j < kRank; ++j) row[j] += mean[i] * mean[j];
      }
      moments[slot][i] = row;
    }
  }

  // Returns the expected reduction in the squared error of the slot's edges.
  double update_slot(Index slot, const FactorSide& other, const Matrix& residuals, float noise,
                     bool is_variational) {
    RankMatrix gram{};
    std::vector<RankVector> products(block_count);
    for (const NodeId e : edges_of.indices_of(slot)) {
      const NodeId partner = other.slots.group_of[e];
      const RankMatrix& moment = other.moments[partner];
      for (Index i = 0; i < kRank; ++i) {
        for (Index j = 0; j < kRank; ++j) gram[i][j] += moment[i][j];
      }
      for (Index t = 0; t < residuals.columns(); ++t) {
        const float* mean = other.means[partner] + (other.block_count > 1 ? t * kRank : 0);
        for (Index j = 0; j < kRank; ++j) products[block_count > 1 ? t : 0][j] += residuals[e][t] * mean[j];
      }
    }
    RankMatrix precision = gram;
    for (Index i = 0; i < kRank; ++i) precision[i][i] = 1.0001F * gram[i][i] + noise / prior_variances[i];
    const RankMatrix inverse = invert(precision);
    double gain = 0;
    for (Index block = 0; block < block_count; ++block) {
      for (Index i = 0; i < kRank; ++i) {
        const float mean =
            std::inner_product(inverse[i].begin(), inverse[i].end(), products[block].begin(), 0.0F);
        means[slot][block * kRank + i] = mean;
        gain += 2 * mean * products[block][i];
      }
    }
    set_moments(slot, inverse, is_variational ? noise : 0);
    for (Index i = 0; i < kRank; ++i)
      gain -= std::inner_product(gram[i].begin(), gram[i].end(), moments[slot][i].begin(), 0.0F);
    return gain;
  }

  // Returns the expected reduction in the squared error of all edges.
  double update(const FactorSide& other, const Matrix& residuals, float noise, bool is_variational) {
    std::vector<double> gains(slots.count);
    parallel_ranges(slots.count, 128, [&](Index begin, Index end) {
      for (Index slot = begin; slot < end; ++slot)
        gains[slot] = update_slot(slot, other, residuals, noise, is_variational);
    });
    for (Index i = 0; i < kRank && is_variational; ++i) {
      double sum = 0;
      for (const RankMatrix& moment : moments) sum += moment[i][i];
      prior_variances[i] = std::max(1e-12F, static_cast<float>(sum / slots.count / block_count));
    }
    return std::ranges::fold_left(gains, 0.0, std::plus());
  }

  void write_factors(Matrix& factors) const {
    for (NodeId slot = 0; slot < slots.count; ++slot)
      std::ranges::copy(means.row(slot), factors[nodes[edges_of.indices_of(slot)[0]]]);
  }
};

// Adds `sign` times the product of each edge's factors to its row of `residuals`.
void add_interactions(const FactorSide& sources, const FactorSide& items, float sign, Matrix& residuals) {
  for (const NodeId e : sources.edges_of.indices) {
    const float *source = sources.means[sources.slots.group_of[e]],
                *item = items.means[items.slots.group_of[e]];
    for (Index t = 0; t < residuals.columns(); ++t)
      residuals[e][t] += sign * std::inner_product(source, source + kRank, item + t * kRank, 0.0F);
  }
}

double sum_squares(const Matrix& values, std::span<const NodeId> rows) {
  double sum = 0;
  for (const NodeId row : rows)
    sum += std::inner_product(values[row], values[row] + values.columns(), values[row], 0.0);
  return sum;
}

}  // namespace

Factorization factorize_labels(Index node_count, const EdgeList& edges, Matrix targets, std::uint64_t seed) {
  constexpr int kBiasIterations = 5, kIterations = 12, kBiasPeriod = 3;
  constexpr Index kMinLabels = 4;  // of each endpoint, for an edge to inform the factors
  const Index count = targets.columns();
  Factorization result{
      {node_count, count}, {node_count, count}, {node_count, kRank}, {node_count, count * kRank}};
  const SparseMatrix by_source = members_of(edges.sources, node_count),
                     by_target = members_of(edges.targets, node_count);
  Matrix& residuals = targets;  // of the biases
  const auto update_all_biases = [&] {
    update_biases(by_target, result.target_biases, residuals);
    update_biases(by_source, result.source_biases, residuals);
  };
  for (int iteration = 0; iteration < kBiasIterations; ++iteration) update_all_biases();

  EdgeList kept = edges;
  std::vector<NodeId> kept_rows;
  for (NodeId e = 0; e < edges.size(); ++e) {
    if (std::min(by_source.row_size(edges.sources[e]), by_target.row_size(edges.targets[e])) < kMinLabels) {
      kept.sources[e] = kept.targets[e] = kNone;
    } else {
      kept_rows.push_back(e);
    }
  }
  const auto value_count = static_cast<double>(std::ssize(kept_rows) * count);
  const auto variance = static_cast<float>(sum_squares(residuals, kept_rows) / std::max(value_count, 1.0));
  if (variance < 1e-9F) return result;

  FactorSide sources(std::move(kept.sources), node_count, 1, 0.1F, Random(seed, "source factors")),
      items(std::move(kept.targets), node_count, count, 0.1F * variance, Random(seed, "target factors"));
  float noise = variance;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    // From the random start the posterior variances would shrink all factors to zero, so they come in later.
    const bool is_variational = iteration > 0;
    sources.update(items, residuals, noise, is_variational);
    const double gain = items.update(sources, residuals, noise, is_variational);
    if (is_variational)
      noise = std::max(0.01F * variance,
                       static_cast<float>((sum_squares(residuals, kept_rows) - gain) / value_count));
    if ((iteration + 1) % kBiasPeriod != 0) continue;
    add_interactions(sources, items, -1, residuals);
    update_all_biases();
    add_interactions(sources, items, 1, residuals);
  }
  sources.write_factors(result.source_factors);
  items.write_factors(result.target_factors);
  return result;
}

}  // namespace hiergraph
