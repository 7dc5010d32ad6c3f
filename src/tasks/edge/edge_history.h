#pragma once

#include <array>

#include "core/interner.h"
#include "tasks/edge/node_context.h"

namespace hiergraph {

// The edge count, label count and sums of each group of edges, where a key of two integers names a group.
class GroupTotals {
 public:
  using Key = std::array<NodeId, 2>;
  static constexpr Index kEdgeCount = 0, kLabelCount = 1, kSums = 2;

  explicit GroupTotals(Index sum_count) : stride_(kSums + sum_count), totals_(stride_) {}

  // Adds the group if it is new, and returns its index.
  NodeId add_group(Key key);
  // Returns kNone for an unknown key.
  NodeId find_group(Key key) const;
  // The totals of kNone are zeros.
  float* operator[](NodeId group) { return &totals_[(group + 1) * stride_]; }
  const float* operator[](NodeId group) const { return &totals_[(group + 1) * stride_]; }

 private:
  Index stride_;
  Interner keys_;
  std::vector<float> totals_;
};

// Statistics of the edges that have been added so far, by endpoint, pair, relation and community. Both `add`
// and `write_row` take bounded time, whatever the degrees.
class EdgeHistory {
 public:
  // `targets` has a centered row for each of `edges`. The arguments must outlive the history.
  EdgeHistory(const EdgeRows& edges, const Matrix& targets, const NodeContext& nodes, Index node_count);

  void add(NodeId edge, bool adds_label);

  // Writes the statistics around row `row` of `queries`. If the row `is_added`, it is taken out of the
  // counts; its label must not have been added.
  void write_row(const EdgeRows& queries, NodeId row, bool is_added, RowWriter& writer) const;

 private:
  struct Neighbor {
    NodeId node, pair_group;
  };
  // An index into `endpoints_` and `labelled_edges_`.
  enum Role { kSource, kTarget };

  void write_mean(const float* totals, ColumnFlags flags, RowWriter& writer) const;
  void write_labelled_edges(std::span<const NodeId> labelled, const EdgeRows& queries, NodeId row,
                            RowWriter& writer) const;
  void write_common_neighbors(Pair pair, RowWriter& writer) const;

  const EdgeRows& edges_;
  const Matrix& targets_;
  const NodeContext& nodes_;
  GroupTotals endpoints_;  // by node and role; the sums of the attributes follow those of the targets
  GroupTotals unordered_pairs_;
  std::vector<GroupTotals> groupings_;  // one for each key of `make_group_keys`
  std::array<std::vector<std::vector<NodeId>>, 2> labelled_edges_;
  std::vector<std::vector<Neighbor>> neighbors_;
};

}  // namespace hiergraph
