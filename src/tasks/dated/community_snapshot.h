#pragma once

#include <array>

#include "tasks/dated/row_tables.h"

namespace hiergraph {

// The times at which the rows are clustered. Each snapshot has a fixed fraction more rows than the one
// before, so that no time depends on a later row, and all snapshots together cost a few times the last one.
struct SnapshotPeriod {
  double begin_time, end_time;  // of the recent rows that are clustered, both inclusive
};
std::vector<SnapshotPeriod> schedule_snapshots(const RowTables& tables);

// The communities of the rows that are referenced in one period. Two rows are adjacent if one references the
// other, or if a third one references both.
class CommunitySnapshot {
 public:
  static constexpr int kLevelCount = 2;  // the finest level and the coarsest

  CommunitySnapshot(const RowTables& tables, SnapshotPeriod period, const Config& config);

  // A row outside the snapshot is in the community of the first row that it references, or else in kNone.
  NodeId find_community(int level, const RowTable& table, NodeId row) const;
  NodeId get_community_count(int level) const { return levels_[level].count; }

  const Graph& get_graph() const { return graph_; }
  const Hierarchy& get_hierarchy() const { return hierarchy_; }

 private:
  // Returns the row's index in `graph_`, or kNone.
  NodeId find_node(NodeId table, NodeId row) const {
    return row == kNone || nodes_[table].empty() ? kNone : nodes_[table][row];
  }

  const RowTables& tables_;
  std::vector<std::vector<NodeId>> nodes_;  // for each referenced table
  Graph graph_;
  Hierarchy hierarchy_;
  std::array<Partition, kLevelCount> levels_;
};

}  // namespace hiergraph
