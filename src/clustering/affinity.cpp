#include "clustering/affinity.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/parallel.h"

namespace hiergraph {
namespace {

// Returns each column's mean squared difference between the endpoints of a sample of the edges.
std::vector<double> compute_edge_variances(const Graph& graph, const FeatureMatrix& features) {
  constexpr Index kMaxSampledEdges = 1 << 15;
  const Index sample_count = std::min(graph.entries(), kMaxSampledEdges);
  std::vector<double> variances(column_count(features)), difference(variances.size());
  for (Index i = 0, v = 0; i < sample_count; ++i) {
    const Index entry = i * graph.entries() / sample_count;
    while (graph.offsets[v + 1] <= entry) ++v;
    const auto source = static_cast<NodeId>(v), target = graph.indices[entry];
    for_each_nonzero(features, source, [&](NodeId c, float value) { difference[c] += value; });
    for_each_nonzero(features, target, [&](NodeId c, float value) { difference[c] -= value; });
    for (const NodeId endpoint : {source, target}) {
      for_each_nonzero(features, endpoint, [&](NodeId c, float) {
        variances[c] += std::pow(std::exchange(difference[c], 0), 2) / static_cast<double>(sample_count);
      });
    }
  }
  return variances;
}

// Returns the fraction of each column's variance over the labelled nodes that the labels explain, in excess
// of chance. The label columns count as uncorrelated, which is exact for classes and for one number.
std::vector<double> compute_relevances(const FeatureMatrix& features, const SparseMatrix& labels) {
  const Index feature_count = column_count(features);
  std::vector<double> sums(feature_count), squares(feature_count), explained(feature_count);
  double row_count = 0;
  for (NodeId v = 0; v < labels.rows(); ++v) {
    if (labels.row_size(v) == 0) continue;
    ++row_count;
    for_each_nonzero(features, v, [&](NodeId c, double value) {
      sums[c] += value;
      squares[c] += value * value;
    });
  }
  const SparseMatrix by_label = transpose(labels);
  double label_count = 0;
  for (NodeId label = 0; label < by_label.rows(); ++label) {
    std::vector<double> products(feature_count);
    double label_sum = 0, label_squares = 0;
    by_label.for_each(label, [&](NodeId v, double y) {
      label_sum += y;
      label_squares += y * y;
      for_each_nonzero(features, v, [&](NodeId c, float value) { products[c] += y * value; });
    });
    if (label_squares == 0) continue;
    ++label_count;
    for (Index c = 0; c < feature_count; ++c)
      explained[c] += std::pow(products[c] - label_sum * sums[c] / row_count, 2) / label_squares;
  }
  for (Index c = 0; c < feature_count && row_count > 0; ++c) {
    const double total = squares[c] - sums[c] * sums[c] / row_count;
    explained[c] =
        total > 1e-9 * squares[c] ? std::clamp(explained[c] / total - label_count / row_count, 0.0, 1.0) : 0;
  }
  return explained;
}

double compute_mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / std::max<double>(std::ssize(values), 1);
}

}  // namespace

Matrix fit_feature_metric(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& labels) {
  const std::vector<double> variances = compute_edge_variances(graph, features);
  std::vector<double> weights = compute_relevances(features, labels);
  const double mean_variance = compute_mean(variances), mean_relevance = compute_mean(weights);
  double mean_distance = 0;
  for (Index c = 0; c < std::ssize(weights) && mean_variance > 0; ++c) {
    // Keeps a column that is nearly constant, or relevant by chance, from dominating.
    constexpr double kOffset = 0.1;
    weights[c] = (weights[c] + kOffset * mean_relevance + 1e-6) / (variances[c] + kOffset * mean_variance);
    mean_distance += weights[c] * variances[c];
  }
  Matrix metric(1, std::ssize(weights));
  for (Index c = 0; c < metric.columns() && mean_distance > 0; ++c)
    metric[0][c] = static_cast<float>(weights[c] / mean_distance);
  return metric;
}

Graph reweight_edges(Graph graph, const FeatureMatrix& features, const Matrix& metric, double decay) {
  if (metric.columns() == 0 || decay == 0) return graph;
  constexpr double kMinFactor = 1e-3;  // keeps the graph connected
  const float* weights = metric[0];
  parallel_ranges(graph.rows(), 1024, [&](Index begin, Index end) {
    std::vector<double> source(metric.columns());
    for (auto v = static_cast<NodeId>(begin); v < end; ++v) {
      double source_norm = 0;
      for_each_nonzero(features, v, [&](NodeId c, double value) {
        source[c] = value;
        source_norm += weights[c] * value * value;
      });
      for (Index e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
        // Each sum has the same terms in both directions of an edge, so the result is symmetric.
        double target_norm = 0, product = 0;
        for_each_nonzero(features, graph.indices[e], [&](NodeId c, double value) {
          target_norm += weights[c] * value * value;
          product += weights[c] * (value * source[c]);
        });
        const double distance = std::max(source_norm + target_norm - 2 * product, 0.0);
        graph.values[e] *= static_cast<float>(std::max(std::exp(-decay * distance), kMinFactor));
      }
      for_each_nonzero(features, v, [&](NodeId c, float) { source[c] = 0; });
    }
  });
  return graph;
}

}  // namespace hiergraph
