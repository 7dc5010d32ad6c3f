#include "tasks/dated/history.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/prefetch.h"

namespace hiergraph {

History::History(const RowTables& tables, const RowTable& table, std::span<const NodeId> rows,
                 std::span<const NodeId> owners, Index owner_count, Index value_count,
                 std::vector<Join> joins)
    : tables_(&tables),
      table_(&table),
      value_count_(std::min(value_count, table.values.columns())),
      column_count_(value_count_),
      joins_(std::move(joins)) {
  for (const Join& join : joins_) column_count_ += join.count;
  SparseMatrix members = members_of(owners, owner_count);
  offsets_ = std::move(members.offsets);
  rows_ = std::move(members.indices);
  renumber(rows_, rows);
  times_ = select(table.times, rows_);
  if (column_count_ == 0) return;
  prefix_sums_.resize((std::ssize(rows_) / kStride + 1) * column_count_);
  parallel_ranges(owner_count, 256, [&](Index begin, Index end) {
    std::vector<double> sums(column_count_);
    for (Index owner = begin; owner < end; ++owner) {
      const Index offset = offsets_[owner];
      std::ranges::fill(sums, 0);
      for (Index count = kStride; offset + count <= offsets_[owner + 1]; count += kStride) {
        add_each_row(offset + count - kStride, offset + count, sums.data());
        std::ranges::copy(sums, &prefix_sums_[find_prefix(offset, count)]);
      }
    }
  });
}

History::Range History::find_range(NodeId owner, double time) const {
  if (owner == kNone) return {};
  const auto first = times_.begin() + offsets_[owner];
  // A row without a time is visible even to a query without one.
  const double end_time = std::max(time, std::numeric_limits<double>::lowest());
  return {offsets_[owner], {first, std::lower_bound(first, times_.begin() + offsets_[owner + 1], end_time)}};
}

void History::add_each_row(Index begin, Index end, double* sums) const {
  const auto add_values = [](const float* values, Index count, double* __restrict totals) {
    for (Index c = 0; c < count; ++c) totals[c] += values[c];
  };
  for (Index i = begin; i < end; ++i)
    prefetch(table_->values[rows_[i]], divide_up(value_count_, kRowPadding));
  for (Index i = begin; i < end; ++i) add_values(table_->values[rows_[i]], value_count_, sums);
  sums += value_count_;
  for (const auto& [reference, count] : joins_) {
    for (Index i = begin; i < end; ++i) {
      if (const NodeId parent = tables_->find_earlier_parent(*table_, *reference, rows_[i]); parent != kNone)
        add_values(tables_->tables[reference->table].values[parent], count, sums);
    }
    sums += count;
  }
}

void History::add_rows(const Range& range, Index begin, Index end, double* sums) const {
  if (column_count_ == 0) return;
  const Index offset = range.offset, first = divide_up(begin, kStride) * kStride,
              last = end / kStride * kStride;
  if (first >= last) return add_each_row(offset + begin, offset + end, sums);
  add_each_row(offset + begin, offset + first, sums);
  add_each_row(offset + last, offset + end, sums);
  const double *upper = &prefix_sums_[find_prefix(offset, last)],
               *lower = &prefix_sums_[find_prefix(offset, first)];
  for (Index c = 0; c < column_count_; ++c) sums[c] += upper[c] - (first > 0 ? lower[c] : 0);
}

}  // namespace hiergraph
