#include "tasks/dated/community_snapshot.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "clustering/clusterers.h"
#include "core/error.h"
#include "models/make_hierarchy.h"

namespace hiergraph {
namespace {

bool is_referenced(const RowTables& tables, Index table) {
  return std::ranges::any_of(tables.tables, [&](const RowTable& other) {
    return !other.holds_labels && std::ranges::contains(other.references, table, &Reference::table);
  });
}

bool connects_rows(const RowTables& tables, Index table) {
  const RowTable& rows = tables.tables[table];
  return std::ranges::count(rows.references, true, &Reference::is_direct) +
             (is_referenced(tables, table) ? 1 : 0) >
         1;
}

}  // namespace

std::vector<SnapshotPeriod> schedule_snapshots(const RowTables& tables) {
  constexpr Index kFirstRowCount = 256, kMaxRecentRows = 300'000;
  std::vector<double> times;
  for (const auto [index, table] : std::views::enumerate(tables.tables)) {
    if (!connects_rows(tables, index)) continue;
    times.append_range(select(table.times, table.rows_by_time));
    std::ranges::inplace_merge(times, times.end() - table.size());
  }
  std::vector<SnapshotPeriod> periods;
  for (Index count = kFirstRowCount; count < std::ssize(times); count += count / 4) {
    if (periods.empty() || periods.back().end_time < times[count])
      periods.push_back({times[count - std::min(count / 2, kMaxRecentRows)], times[count]});
  }
  return periods;
}

CommunitySnapshot::CommunitySnapshot(const RowTables& tables, SnapshotPeriod period, const Config& config)
    : tables_(tables), nodes_(tables.tables.size()) {
  for (auto [index, nodes] : std::views::enumerate(nodes_))
    nodes.resize(is_referenced(tables, index) ? tables.tables[index].size() : 0, kNone);
  // The elements of `nodes_` are numbered once all endpoints are known.
  std::vector<std::array<NodeId*, 2>> edges;
  for (const auto [index, table] : std::views::enumerate(tables.tables)) {
    if (!connects_rows(tables, index)) continue;
    std::vector<NodeId*> endpoints;
    for (const NodeId row : table.find_rows(period.begin_time, period.end_time)) {
      endpoints.clear();
      if (!nodes_[index].empty()) endpoints.push_back(&nodes_[index][row]);
      for (const Reference& reference : table.references) {
        const NodeId parent = reference.rows[row];
        if (reference.is_direct && parent != kNone &&
            tables.tables[reference.table].times[parent] <= period.end_time)
          endpoints.push_back(&nodes_[reference.table][parent]);
      }
      for (std::size_t i = 0; i < endpoints.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          edges.push_back({endpoints[j], endpoints[i]});
          *endpoints[j] = *endpoints[i] = 0;
        }
      }
    }
  }
  NodeId node_count = 0;
  for (NodeId& node : std::views::join(nodes_)) {
    if (node != kNone) node = node_count++;
  }
  EdgeList list;
  for (const auto& [source, target] : edges) list.add(*source, *target);
  graph_ = build_graph(node_count, std::move(list), {Merge::kCount});

  const Clusterer clusterer = find_clusterer(config.hierarchy->kind);
  if (clusterer == nullptr) {
    refuse("--hierarchy {} would not be limited to the rows before each query; use louvain, leiden or none",
           format_hierarchy_source(*config.hierarchy));
  }
  if (graph_.entries() > 0)
    hierarchy_ = clusterer(graph_, {static_cast<std::uint64_t>(*config.seed), *config.resolution});
  hierarchy_.levels.resize(std::min<Index>(hierarchy_.depth(), *config.levels));
  levels_.fill({std::vector(node_count, kNone)});
  if (const std::vector<Partition> levels = complete_levels(hierarchy_); !levels.empty())
    levels_ = {levels.front(), levels.back()};
}

NodeId CommunitySnapshot::find_community(int level, const RowTable& table, NodeId row) const {
  if (row == kNone) return kNone;
  NodeId node = find_node(static_cast<NodeId>(&table - tables_.tables.data()), row);
  // A row belongs to its entity before any other row.
  for (const bool only_entities : {true, false}) {
    for (const Reference& reference : table.references) {
      if (node == kNone && (!only_entities || reference.table == tables_.entity_table))
        node = find_node(reference.table, reference.rows[row]);
    }
  }
  return node == kNone ? kNone : levels_[level].group_of[node];
}

}  // namespace hiergraph
