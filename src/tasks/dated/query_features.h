#pragma once

#include <functional>

#include "tasks/dated/community_snapshot.h"
#include "tasks/dated/history_summary.h"

namespace hiergraph {

// Pairs of a row of the entity table, or kNone, and a time.
struct EntityTimes {
  std::vector<NodeId> rows{};
  std::vector<double> times{};  // negative infinity for a missing time
};

// Adds to `model` the length of its windows, and whether a query is at the time of its entity's own row.
void fit_query_times(ModelState& model, const RowTables& tables, const EntityTimes& training);

// Returns whether queries are about rows at their own time, such as payments. Those rows are then visible.
bool predicts_at_row_time(const ModelState& model);

// Computes the trees' input for queries. A row depends only on its entity and on rows before its time.
class QueryFeatureBuilder {
 public:
  // The arguments must outlive the builder.
  QueryFeatureBuilder(const ModelState& model, const RowTables& tables, Reporter& reporter);

  Index count_columns() const;
  // Returns whether the entity in `row` exists for a query at `time`.
  bool has_entity(NodeId row, double time) const {
    return find_visible(tables_.entity_table, row, time) != kNone;
  }

  // Passes the rows for the queries `indices` to `consume`, in blocks.
  void build_blocks(const EntityTimes& queries, std::span<const NodeId> indices,
                    const BlockConsumer& consume) const;

 private:
  // The rows of a table, by the row that one of its references leads to.
  struct Incoming {
    const Reference* reference;
    History history;
  };
  struct Communities;
  struct RowBuilder;

  // Returns `row` if it exists for a query at `time`, and otherwise kNone.
  NodeId find_visible(NodeId table, NodeId row, double time) const;
  void add_incoming(NodeId target, bool is_full);

  const ModelState& model_;
  const RowTables& tables_;
  Reporter& reporter_;
  double time_unit_;
  bool sees_own_time_;
  std::vector<std::vector<Incoming>> incoming_;  // for each table near the entities
  std::vector<History> totals_;                  // all rows of each dated table that describes the entities
};

}  // namespace hiergraph
