#pragma once

#include <functional>

#include "tasks/dated/row_tables.h"

namespace hiergraph {

// The rows of one table, grouped by an owner and sorted by time. Summing any range of an owner's rows takes
// bounded time, through prefix sums. No result depends on a row after that range, not even by rounding.
class History {
 public:
  // The earlier rows of one owner.
  struct Range {
    Index offset = 0;  // of the owner's first row
    std::span<const double> times{};

    Index size() const { return std::ssize(times); }
    // These two return an index into `times`. Rows with equal times are never separated.
    Index find_since(double time) const { return std::ranges::lower_bound(times, time) - times.begin(); }
    Index find_latest(Index count) const { return size() <= count ? 0 : find_since(times[size() - count]); }
  };
  // The first `count` values of the row that `reference` leads to.
  struct Join {
    const Reference* reference;
    Index count;
  };

  // `rows` are in time order, and `owners` has an element for each, which may be kNone. A row's columns are
  // its first `value_count` values, and then those of `joins`. `tables` must outlive the history.
  History(const RowTables& tables, const RowTable& table, std::span<const NodeId> rows,
          std::span<const NodeId> owners, Index owner_count, Index value_count, std::vector<Join> joins = {});

  const RowTable& get_table() const { return *table_; }
  Index get_value_count() const { return value_count_; }
  Index get_column_count() const { return column_count_; }

  // Returns the rows of `owner` before `time`, or none for kNone.
  Range find_range(NodeId owner, double time) const;
  NodeId get_row(const Range& range, Index index) const { return rows_[range.offset + index]; }

  // Adds the columns of the rows [begin, end) of `range` to `sums`.
  void add_rows(const Range& range, Index begin, Index end, double* sums) const;

 private:
  static constexpr Index kStride = 32;  // rows between two stored prefix sums

  void add_each_row(Index begin, Index end, double* sums) const;
  // Returns the index in `prefix_sums_` of the sums of an owner's first `count` rows, a multiple of kStride.
  Index find_prefix(Index offset, Index count) const { return (offset + count) / kStride * column_count_; }

  const RowTables* tables_;
  const RowTable* table_;
  Index value_count_, column_count_;
  std::vector<Join> joins_;
  std::vector<Index> offsets_;
  std::vector<NodeId> rows_;
  std::vector<double> times_, prefix_sums_;
};

}  // namespace hiergraph
