#pragma once

#include "tasks/dated/history.h"
#include "tasks/tabular/feature_table.h"

namespace hiergraph {

// Writes the counts, ages, means and sums of an owner's rows before one time. A thread needs its own.
class HistorySummarizer {
 public:
  // Window lengths and ages are multiples of `time_unit`.
  explicit HistorySummarizer(double time_unit) : time_unit_(time_unit) {}

  // Returns the age at `time` of an event at `event_time`, on a bounded logarithmic scale. An unknown event
  // has the largest age.
  float encode_age(double event_time, double time) const;

  // `owner` may be kNone. The full summary has several windows, and the short one two.
  void write_full(const History& history, NodeId owner, double time, ColumnFlags flags, RowWriter& writer);
  void write_short(const History& history, NodeId owner, double time, ColumnFlags flags, RowWriter& writer);

 private:
  // Sets row i of `sums_` to the sums of the rows from `starts[i]` to the end of `range`.
  void sum_windows(const History& history, const History::Range& range, std::span<const Index> starts);
  void write_means(Index window, Index row_count, Index column_count, ColumnFlags flags,
                   RowWriter& writer) const;
  void write_undated(const History& history, NodeId owner, double time, ColumnFlags flags, RowWriter& writer);

  double time_unit_;
  Index stride_ = 0;  // of `sums_`
  std::vector<double> sums_;
  std::vector<NodeId> order_;
};

}  // namespace hiergraph
