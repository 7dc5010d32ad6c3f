#include "tasks/edge/edge_history.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace hiergraph {
namespace {

using GroupKey = GroupTotals::Key;

constexpr Index kMaxScannedEdges = 192;  // of one node, for one row
constexpr Index kPairGrouping = 0, kFlatGroupingCount = 4,
                kGroupingCount = kFlatGroupingCount + 3 * NodeContext::kLevelCount;

std::string_view to_bytes(const GroupKey& key) {
  return {reinterpret_cast<const char*>(key.data()), sizeof(key)};
}

// Returns the key of an edge in each grouping. A key with kNone names no group.
std::array<GroupKey, kGroupingCount> make_group_keys(const EdgeRows& edges, NodeId e,
                                                     const NodeContext& nodes) {
  const NodeId u = edges.sources[e], v = edges.targets[e], relation = edges.relations[e];
  std::array<GroupKey, kGroupingCount> keys{{{u, v}, {u, relation}, {v, relation}, {relation, 0}}};
  for (int level = 0; level < NodeContext::kLevelCount; ++level) {
    const NodeId source_community = nodes.get_community(level, u),
                 target_community = nodes.get_community(level, v);
    std::ranges::copy(
        std::array<GroupKey, 3>{
            {{source_community, target_community}, {u, target_community}, {source_community, v}}},
        keys.begin() + kFlatGroupingCount + 3 * level);
  }
  return keys;
}

GroupKey make_unordered_key(NodeId u, NodeId v) { return {std::min(u, v), std::max(u, v)}; }

// Returns at most kMaxScannedEdges evenly spaced `items`.
template <class T>
auto sample_evenly(std::span<const T> items) {
  return std::views::stride(items, std::max<Index>(1, divide_up(std::ssize(items), kMaxScannedEdges)));
}

// Returns the factor from a group's sums to its mean label, which is shrunk towards the mean of all labels.
float get_mean_scale(const float* totals) { return 1 / (totals[GroupTotals::kLabelCount] + 1); }

void add_scaled(std::span<const float> values, float scale, float* sums) {
  for (const float value : values) *sums++ += scale * value;
}

}  // namespace

NodeId GroupTotals::add_group(Key key) {
  const NodeId group = keys_.add(to_bytes(key));
  totals_.resize((keys_.size() + Index{1}) * stride_);
  return group;
}

NodeId GroupTotals::find_group(Key key) const { return keys_.find(to_bytes(key)); }

EdgeHistory::EdgeHistory(const EdgeRows& edges, const Matrix& targets, const NodeContext& nodes,
                         Index node_count)
    : edges_(edges),
      targets_(targets),
      nodes_(nodes),
      endpoints_(targets.columns() + edges.attribute_count),
      unordered_pairs_(targets.columns()),
      groupings_(kGroupingCount, GroupTotals(targets.columns())),
      neighbors_(node_count) {
  for (auto& lists : labelled_edges_) lists.resize(node_count);
}

void EdgeHistory::add(NodeId edge, bool adds_label) {
  const auto add_to_group = [&](GroupTotals& grouping, GroupKey key) {
    const NodeId group = grouping.add_group(key);
    grouping[group][GroupTotals::kEdgeCount] += 1;
    grouping[group][GroupTotals::kLabelCount] += adds_label ? 1 : 0;
    if (adds_label) add_scaled(targets_.row(edge), 1, grouping[group] + GroupTotals::kSums);
    return group;
  };
  const NodeId u = edges_.sources[edge], v = edges_.targets[edge];
  for (const auto& [node, role] : {std::pair(u, kSource), {v, kTarget}}) {
    float* totals = endpoints_[add_to_group(endpoints_, {node, role})];
    add_scaled(edges_.features.row(edge).first(edges_.attribute_count), 1,
               totals + GroupTotals::kSums + targets_.columns());
    if (adds_label) labelled_edges_[role][node].push_back(edge);
  }
  for (auto [grouping, key] : std::views::zip(groupings_, make_group_keys(edges_, edge, nodes_))) {
    if (!std::ranges::contains(key, kNone)) add_to_group(grouping, key);
  }
  const NodeId group = add_to_group(unordered_pairs_, make_unordered_key(u, v));
  if (u == v || unordered_pairs_[group][GroupTotals::kEdgeCount] > 1) return;
  neighbors_[u].push_back({v, group});
  neighbors_[v].push_back({u, group});
}

void EdgeHistory::write_mean(const float* totals, ColumnFlags flags, RowWriter& writer) const {
  writer.add_scores({totals + GroupTotals::kSums, static_cast<std::size_t>(targets_.columns())},
                    get_mean_scale(totals), flags);
}

// Writes the spread of the labels of one endpoint, and the labels of its edges that are nearest to the query:
// the latest ones with `--time`, and otherwise those with the most similar attributes.
void EdgeHistory::write_labelled_edges(std::span<const NodeId> labelled, const EdgeRows& queries, NodeId row,
                                       RowWriter& writer) const {
  constexpr Index kNearestCount = 8;
  constexpr double kMaxDistance = 1e15;
  const bool is_timed = !edges_.times.empty();
  std::vector<std::pair<double, NodeId>> nearest;
  float min = 0, max = 0, sum = 0, squares = 0, count = 1;
  for (const NodeId e :
       sample_evenly(is_timed ? labelled.last(std::min(std::ssize(labelled), kMaxScannedEdges)) : labelled)) {
    const float target = targets_[e][0];
    min = count == 1 ? target : std::min(min, target);
    max = count == 1 ? target : std::max(max, target);
    sum += target;
    squares += target * target;
    ++count;
    double distance = is_timed ? queries.times[row] - edges_.times[e] : 0;
    for (Index c = 0; c < edges_.attribute_count && !is_timed; ++c)
      distance += std::abs(queries.features[row][c] - edges_.features[e][c]);
    if (is_timed || edges_.attribute_count > 0) nearest.emplace_back(std::min(distance, kMaxDistance), e);
  }
  writer.add(kLabelColumn, std::array{min, max, (squares - sum * sum / std::max(count - 1, 1.0F)) / count});
  if (!is_timed && edges_.attribute_count == 0) return;

  const Index nearest_count = std::min(kNearestCount, std::ssize(nearest));
  std::ranges::partial_sort(nearest, nearest.begin() + nearest_count);
  for (const Index limit : {Index{1}, kNearestCount}) {
    const Index used_count = std::min(limit, nearest_count);
    std::vector<float> sums(targets_.columns());
    float total_weight = 0.2F;
    for (Index rank = 0; rank < used_count; ++rank) {
      const float weight = 1 / static_cast<float>(rank + 2);
      add_scaled(targets_.row(nearest[rank].second), weight, sums.data());
      total_weight += weight;
    }
    writer.add_scores(sums, 1 / total_weight);
    writer.add(kLabelColumn, used_count > 0 ? nearest[used_count - 1].first : kMaxDistance);
  }
}

// For the paths u - w - v, writes their count, the mean label of each of their two steps, and the mean
// product of both, which is what structural balance predicts for signs.
void EdgeHistory::write_common_neighbors(Pair pair, RowWriter& writer) const {
  const bool scans_source = neighbors_[pair.source].size() <= neighbors_[pair.target].size();
  const NodeId other = scans_source ? pair.target : pair.source;
  const std::span<const Neighbor> neighbors = neighbors_[scans_source ? pair.source : pair.target];
  const Index count = targets_.columns();
  std::vector<float> sums(3 * count);
  float scanned_count = 0, common_count = 0;
  for (const Neighbor neighbor : sample_evenly(neighbors)) {
    if (neighbor.node == other) continue;
    ++scanned_count;
    const NodeId group = unordered_pairs_.find_group(make_unordered_key(neighbor.node, other));
    if (group == kNone) continue;
    ++common_count;
    const float *first = unordered_pairs_[scans_source ? neighbor.pair_group : group],
                *second = unordered_pairs_[scans_source ? group : neighbor.pair_group];
    for (Index t = 0; t < count; ++t) {
      const float a = first[GroupTotals::kSums + t] * get_mean_scale(first),
                  b = second[GroupTotals::kSums + t] * get_mean_scale(second);
      sums[t] += a;
      sums[count + t] += b;
      sums[2 * count + t] += a * b;
    }
  }
  writer.add(kStructureColumn, std::array{common_count, common_count / (scanned_count + 1)});
  writer.add_scores(sums, 1 / (common_count + 1));
}

void EdgeHistory::write_row(const EdgeRows& queries, NodeId row, bool is_added, RowWriter& writer) const {
  const NodeId u = queries.sources[row], v = queries.targets[row];
  for (const auto& [node, own_role] : {std::pair(u, kSource), {v, kTarget}}) {
    for (const Role role : {kSource, kTarget}) {
      const float* totals = endpoints_[endpoints_.find_group({node, role})];
      const float own_count = is_added && (role == own_role || u == v) ? 1 : 0,
                  edge_count = totals[GroupTotals::kEdgeCount] - own_count;
      writer.add(kStructureColumn, edge_count);
      writer.add(kLabelColumn | (role == own_role ? kEndpointMeanColumn : 0),
                 totals[GroupTotals::kLabelCount]);
      write_mean(totals, role == own_role ? kEndpointMeanColumn : 0, writer);
      write_labelled_edges(labelled_edges_[role][node], queries, row, writer);
      // How far the query's attributes are from their means over the node's other edges.
      const float* sums = totals + GroupTotals::kSums + targets_.columns();
      for (Index c = 0; c < edges_.attribute_count; ++c) {
        const float value = queries.features[row][c];
        writer.add(kStructureColumn, edge_count > 0 ? value - (sums[c] - own_count * value) / edge_count : 0);
      }
    }
  }
  const std::array keys = make_group_keys(queries, row, nodes_);
  for (const auto [index, grouping] : std::views::enumerate(groupings_)) {
    const float* totals = grouping[grouping.find_group(keys[index])];
    const ColumnFlags flags = index < kFlatGroupingCount ? kStructureColumn : kHierarchyColumn;
    writer.add(flags, std::max(totals[GroupTotals::kEdgeCount] - (is_added ? 1 : 0), 0.0F));
    write_mean(totals, flags, writer);
  }
  const GroupTotals& pairs = groupings_[kPairGrouping];
  const float* reverse = pairs[u == v ? kNone : pairs.find_group({v, u})];
  writer.add(kStructureColumn, reverse[GroupTotals::kEdgeCount]);
  writer.add(kLabelColumn, reverse[GroupTotals::kLabelCount]);
  write_mean(reverse, 0, writer);
  write_common_neighbors({u, v}, writer);
}

}  // namespace hiergraph
