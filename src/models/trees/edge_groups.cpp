#include "models/trees/edge_groups.h"

#include <cmath>
#include <numeric>

#include "core/parallel.h"

namespace hiergraph {
namespace {

constexpr Index kMaxEdgeFeatures = 64, kTotalCount = 2, kStatisticsPerFeature = 4;

}  // namespace

EdgeGroups::EdgeGroups(const Dataset& data, const EdgeEncoding& encoding)
    : relation_count_(std::max<NodeId>(static_cast<NodeId>(encoding.relations.size()), 1)),
      features_(encoding.encode_features(data)),
      weights_(data.records.weights),
      offsets_(data.node_count() + 1),
      incidences_(2 * data.records.size()) {
  const EdgeRecords& records = data.records;
  const std::vector<NodeId> relations = encoding.encode_relations(data);
  for (NodeId record = 0; record < records.size(); ++record) {
    ++offsets_[records.sources[record] + 1];
    ++offsets_[records.targets[record] + 1];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  std::vector<Index> next = offsets_;
  for (NodeId record = 0; record < records.size(); ++record) {
    const NodeId source = records.sources[record], target = records.targets[record];
    incidences_[next[source]++] = {2 * relations[record] + kOutgoing, target, record};
    incidences_[next[target]++] = {2 * relations[record] + kIncoming, source, record};
  }
  parallel_ranges(node_count(), 1024, [&](Index begin, Index end) {
    for (Index v = begin; v < end; ++v) {
      std::ranges::sort(incidences_.begin() + offsets_[v], incidences_.begin() + offsets_[v + 1], {},
                        [](const Incidence& edge) { return std::pair(edge.directed_relation, edge.record); });
    }
  });
}

// Wide features are sparse.
double EdgeGroups::estimate_bytes(Index record_count, Index feature_count) {
  return static_cast<double>(
      record_count *
      (2 * sizeof(Incidence) + sizeof(float) * padded(std::min(feature_count, kMaxEdgeFeatures))));
}

Index EdgeAggregator::count_statistics(Index feature_count) {
  return kTotalCount + kStatisticsPerFeature * std::min(feature_count, kMaxEdgeFeatures);
}

EdgeAggregator::EdgeAggregator(const EdgeGroups& edges)
    : edges_(edges),
      statistics_(count_statistics(column_count(edges.get_features()))),
      record_values_(std::min(column_count(edges.get_features()), kMaxEdgeFeatures)) {}

std::span<const float> EdgeAggregator::compute_statistics(NodeId v, NodeId group) {
  const Index width = std::ssize(record_values_);
  std::ranges::fill(statistics_, 0);
  float *sums = statistics_.data() + kTotalCount, *means = sums + width, *minima = means + width,
        *maxima = minima + width;
  double count = 0, total_weight = 0;
  edges_.for_each_edge(v, group, [&](NodeId /*neighbor*/, NodeId record) {
    std::ranges::fill(record_values_, 0);
    for_each_nonzero(edges_.get_features(), record,
                     [&](NodeId column, float value) { record_values_[column % kMaxEdgeFeatures] += value; });
    for (Index c = 0; c < width; ++c) {
      const float value = record_values_[c];
      sums[c] += value;
      minima[c] = count == 0 ? value : std::min(minima[c], value);
      maxima[c] = count == 0 ? value : std::max(maxima[c], value);
    }
    ++count;
    total_weight += edges_.get_weight(record);
  });
  statistics_[0] = static_cast<float>(std::log1p(count));
  if (edges_.has_weights()) statistics_[1] = static_cast<float>(std::asinh(total_weight));
  for (Index c = 0; c < width && count > 0; ++c) {
    means[c] = sums[c] / static_cast<float>(count);
    sums[c] = std::asinh(sums[c]);
  }
  return statistics_;
}

}  // namespace hiergraph
