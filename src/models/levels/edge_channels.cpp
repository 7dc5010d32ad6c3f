#include "models/levels/edge_channels.h"

#include <algorithm>
#include <cmath>
#include <flat_map>
#include <numeric>

#include "core/random.h"
#include "core/sparse_rows.h"

namespace hiergraph {
namespace {

constexpr const char* kRelationCodesName = "relation_codes";

// Returns the identity for a few columns, and otherwise a random projection that keeps their variance.
Matrix make_feature_codes(const FeatureEncoding& encoding) {
  Matrix codes(encoding.width(), std::min(encoding.width(), EdgeChannels::kMaxFeatureChannels));
  const double scale =
      1 / std::sqrt(std::max<Index>(1, std::ssize(encoding.columns) + encoding.matrix_width));
  Random random(0, "edge feature codes");
  for (Index column = 0; column < codes.rows(); ++column) {
    if (codes.rows() == codes.columns()) {
      codes[column][column] = 1;
    } else {
      for (float& code : codes.row(column)) code = static_cast<float>(scale * random.normal());
    }
  }
  return codes;
}

// Returns the operator whose row holds what `add_row(node, matrix)` adds for the row's node.
template <class AddRow>
nn::Operator make_node_operator(const LevelTree& tree, Index column_count, AddRow add_row) {
  return nn::lazy_operator(
      std::ssize(tree.node_of_row), column_count, [=, &tree](std::span<const NodeId> rows) {
        return make_rows(std::ssize(rows), column_count,
                         [&](Index i, SparseMatrix& out) { add_row(tree.node_of_row[rows[i]], out); });
      });
}

}  // namespace

EdgeChannels::EdgeChannels(const EdgeEncoding& encoding, bool is_directed, const RecordScope& scope,
                           const nn::Weights* trained_weights)
    : direction_count_(is_directed || !encoding.relations.empty() ? 2 : 1),
      kind_count_(direction_count_ * std::max<Index>(1, std::ssize(encoding.relations))),
      features_(encoding.encode_features(scope.data)),
      feature_codes_(make_feature_codes(encoding.features)) {
  index_records(encoding, scope);
  if (direction_count_ == 1) return;
  if (trained_weights == nullptr) {
    relation_codes_ = assign_relation_codes();
    return;
  }
  const auto stored = trained_weights->find(kRelationCodesName);
  relation_codes_ = nn::find_weights(*trained_weights, kRelationCodesName, kind_count_,
                                     stored == trained_weights->end() ? 1 : stored->second.columns());
}

void EdgeChannels::store_codes(nn::Weights& weights) const {
  if (relation_codes_.columns() > 0) weights[kRelationCodesName] = relation_codes_;
}

void EdgeChannels::index_records(const EdgeEncoding& encoding, const RecordScope& scope) {
  const EdgeRecords& records = scope.data.records;
  const std::vector<NodeId> relations = encoding.encode_relations(scope.data),
                            index_of = scope.nodes.empty()
                                           ? sequence(scope.data.node_count())
                                           : positions_in(scope.nodes, scope.data.node_count());
  const bool is_weighted = !records.weights.empty() && scope.data.edges().merging.merge != Merge::kCount;
  const auto for_each_incidence = [&](auto visit) {
    for (Index i = 0; i < (scope.records != nullptr ? std::ssize(*scope.records) : records.size()); ++i) {
      const NodeId record = scope.records != nullptr ? (*scope.records)[i] : static_cast<NodeId>(i);
      const NodeId source = index_of[records.sources[record]], target = index_of[records.targets[record]];
      const Index entry = source == kNone || target == kNone ? -1 : find_edge(scope.graph, source, target);
      if (entry < 0) continue;
      // The merged weight is the upper bound, since outliers are capped only there.
      const float weight = is_weighted ? std::min(records.weights[record], scope.graph.values[entry]) : 1;
      const auto kind = static_cast<NodeId>(direction_count_ * relations[record]);
      visit(source, Incidence{target, record, kind, weight});
      visit(target, Incidence{source, record, static_cast<NodeId>(kind + direction_count_ - 1), weight});
    }
  };
  offsets_.resize(scope.graph.rows() + 1);
  for_each_incidence([&](NodeId node, const Incidence&) { ++offsets_[node + 1]; });
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  incidences_.resize(offsets_.back());
  std::vector<Index> next = offsets_;
  for_each_incidence([&](NodeId node, const Incidence& incidence) { incidences_[next[node]++] = incidence; });
}

// A relation needs a channel for each direction only if some node is both a source and a target in it.
Matrix EdgeChannels::assign_relation_codes() const {
  const Index relation_count = kind_count_ / 2;
  std::vector<Index> frequencies(relation_count), channel_counts(relation_count);
  std::vector<NodeId> latest_node(kind_count_, kNone);
  for (NodeId node = 0; node + 1 < std::ssize(offsets_); ++node) {
    for (const Incidence& incidence : get_incidences(node)) {
      latest_node[incidence.kind] = node;
      ++frequencies[incidence.kind / 2];
      Index& count = channel_counts[incidence.kind / 2];
      count = std::max<Index>(count, latest_node[incidence.kind ^ 1] == node ? 2 : 1);
    }
  }
  std::vector<NodeId> order = sequence(relation_count);
  std::erase_if(order, [&](NodeId relation) { return frequencies[relation] == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](NodeId relation) { return frequencies[relation]; });

  const Index required = std::reduce(channel_counts.begin(), channel_counts.end());
  const Index exclusive =
      required <= kMaxRelationChannels ? required : kMaxRelationChannels - kSharedChannels;
  Matrix codes(kind_count_, std::clamp<Index>(required, 1, kMaxRelationChannels));
  Random random(0, "relation codes");
  for (Index next = 0; const Index relation : order) {
    const bool is_exclusive = next + channel_counts[relation] <= exclusive;
    for (Index direction = 0; direction < 2; ++direction) {
      const std::span<float> code = codes.row(2 * relation + direction);
      if (is_exclusive) {
        code[next + direction % channel_counts[relation]] = 1;
      } else {
        for (float& value : code.subspan(exclusive)) value = static_cast<float>(random.normal());
      }
    }
    if (is_exclusive) next += channel_counts[relation];
  }
  return codes;
}

std::span<const EdgeChannels::Incidence> EdgeChannels::get_incidences(NodeId node) const {
  return std::span(incidences_).subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
}

float EdgeChannels::get_coefficient(const Incidence& incidence, Index channel) const {
  if (channel < relation_codes_.columns()) return relation_codes_[incidence.kind][channel];
  float sum = 0;
  for_each_nonzero(features_, incidence.record, [&](NodeId column, float value) {
    sum += value * feature_codes_[column][channel - relation_codes_.columns()];
  });
  return sum;
}

// The row is a weighted mean over the records whose coefficient in `channel` is not zero.
void EdgeChannels::add_channel_row(Index channel, NodeId node, const LevelTree& tree,
                                   SparseMatrix& out) const {
  const Index first = out.entries();
  const std::span<const Incidence> incidences = get_incidences(node);
  float max_weight = 0;  // scales the weights, so that their products with coefficients cannot overflow
  for (const Incidence& incidence : incidences) max_weight = std::max(max_weight, incidence.weight);
  double total = 0;
  for (const Incidence& incidence : incidences) {
    const double coefficient = incidence.weight > 0 ? get_coefficient(incidence, channel) : 0;
    if (coefficient == 0) continue;
    const double weight = static_cast<double>(incidence.weight) / max_weight;
    out.add(tree.row_of_node[incidence.neighbor], coefficient * weight);
    total += weight;
  }
  for (float& value : std::span(out.values).subspan(first)) value = static_cast<float>(value / total);
}

// The row has log(1 + count) for each kind of edge, and then the statistics of each feature and direction.
void EdgeChannels::add_summary_row(NodeId node, SparseMatrix& out) const {
  struct Statistics {
    double sum = 0, max = 0, min = 0;
  };
  std::flat_map<Index, double> counts;
  std::flat_map<Index, Statistics> statistics;
  const std::span<const Incidence> incidences = get_incidences(node);
  for (const Incidence& incidence : incidences) {
    ++counts[incidence.kind];
    for_each_nonzero(features_, incidence.record, [&](NodeId column, double value) {
      Statistics& own = statistics[incidence.kind % direction_count_ * feature_codes_.rows() + column];
      own = {own.sum + value, std::max(own.max, value), std::min(own.min, value)};
    });
  }
  for (const auto [kind, count] : counts) out.add(kind, std::log1p(count));
  for (const auto [index, own] : statistics) {
    Index column = kind_count_ + kFeatureStatistics * index;
    for (const double value : {own.sum / static_cast<double>(incidences.size()), own.max, own.min}) {
      if (value != 0) out.add(column, value);
      ++column;
    }
  }
}

std::vector<nn::Operator> EdgeChannels::make_channels(const LevelTree& tree) const {
  std::vector<nn::Operator> channels(relation_codes_.columns() + feature_codes_.columns());
  for (Index channel = 0; channel < std::ssize(channels); ++channel) {
    channels[channel] = make_node_operator(tree, std::ssize(tree.node_of_row),
                                           [this, channel, &tree](NodeId node, SparseMatrix& out) {
                                             add_channel_row(channel, node, tree, out);
                                           });
  }
  return channels;
}

nn::Operator EdgeChannels::make_summary(const LevelTree& tree) const {
  return make_node_operator(tree, kind_count_ + kFeatureStatistics * direction_count_ * feature_codes_.rows(),
                            [this](NodeId node, SparseMatrix& out) { add_summary_row(node, out); });
}

}  // namespace hiergraph
