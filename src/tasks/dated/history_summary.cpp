#include "tasks/dated/history_summary.h"

#include <cmath>
#include <numeric>

namespace hiergraph {
namespace {

float encode_count(Index count) { return std::log(1 + static_cast<float>(count)); }

// Returns the time of the `rank`th latest row, from 1.
double get_latest_time(const History::Range& range, Index rank) {
  return rank >= 1 && rank <= range.size() ? range.times[range.size() - rank] : -INFINITY;
}

}  // namespace

float HistorySummarizer::encode_age(double event_time, double time) const {
  constexpr double kMaxAge = 4096;
  const double age = (time - event_time) / time_unit_;
  return std::log(1 + static_cast<float>(age >= 0 && age < kMaxAge ? age : kMaxAge));
}

void HistorySummarizer::sum_windows(const History& history, const History::Range& range,
                                    std::span<const Index> starts) {
  stride_ = history.get_column_count();
  sums_.assign(starts.size() * stride_ + 1, 0);
  order_.resize(starts.size());
  std::ranges::iota(order_, 0);
  std::ranges::sort(order_, std::greater(), [&](NodeId window) { return starts[window]; });
  Index end = range.size();
  const double* shorter = nullptr;
  for (const NodeId window : order_) {
    double* sums = &sums_[window * stride_];
    if (shorter != nullptr) std::copy_n(shorter, stride_, sums);
    if (starts[window] < end) history.add_rows(range, starts[window], end, sums);
    end = starts[window];
    shorter = sums;
  }
}

void HistorySummarizer::write_means(Index window, Index row_count, Index column_count, ColumnFlags flags,
                                    RowWriter& writer) const {
  const double scale = row_count > 0 ? 1 / static_cast<double>(row_count) : 0;
  for (Index c = 0; c < column_count; ++c) writer.add(flags, scale * sums_[window * stride_ + c]);
}

void HistorySummarizer::write_undated(const History& history, NodeId owner, double time, ColumnFlags flags,
                                      RowWriter& writer) {
  const History::Range range = history.find_range(owner, time);
  sum_windows(history, range, std::array<Index, 1>{0});
  writer.add(flags, encode_count(range.size()));
  write_means(0, range.size(), stride_, flags, writer);
}

void HistorySummarizer::write_full(const History& history, NodeId owner, double time, ColumnFlags flags,
                                   RowWriter& writer) {
  if (!history.get_table().is_dated) return write_undated(history, owner, time, flags, writer);
  const History::Range range = history.find_range(owner, time);
  const auto find_window = [&](double length) { return range.find_since(time - length * time_unit_); };
  writer.add(flags, encode_count(range.size()));
  for (const double length : {1 / 64.0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0})
    writer.add(flags, encode_count(range.size() - find_window(length)));
  for (const Index rank : {Index{1}, Index{2}, Index{5}, range.size()})
    writer.add(flags, encode_age(get_latest_time(range, rank), time));

  // The columns of referenced rows are averaged over the first three windows, and sums are for the last two.
  const auto starts =
      std::to_array<Index>({0, range.find_latest(1), range.find_latest(10), range.find_latest(3),
                            range.find_latest(30), find_window(32), find_window(8), find_window(2)});
  sum_windows(history, range, starts);
  const Index value_count = history.get_value_count();
  for (Index window = 0; window < std::ssize(starts); ++window) {
    const Index row_count = range.size() - starts[window];
    write_means(window, row_count, window < 3 ? stride_ : value_count, flags, writer);
    for (Index c = 0; c < value_count && window + 2 >= std::ssize(starts); ++c) {
      const auto sum = static_cast<float>(sums_[window * stride_ + c] -
                                          static_cast<double>(row_count) * history.get_table().value_mins[c]);
      writer.add(flags, std::copysign(std::sqrt(std::abs(sum)), sum));
    }
  }
}

void HistorySummarizer::write_short(const History& history, NodeId owner, double time, ColumnFlags flags,
                                    RowWriter& writer) {
  if (!history.get_table().is_dated) return write_undated(history, owner, time, flags, writer);
  const History::Range range = history.find_range(owner, time);
  const std::array starts{range.find_latest(8), range.find_since(time - 16 * time_unit_)};
  sum_windows(history, range, starts);
  writer.add(flags, encode_count(range.size() - range.find_since(time - time_unit_)));
  writer.add(flags, encode_count(range.size() - starts[1]));
  writer.add(flags, encode_age(get_latest_time(range, 1), time));
  for (Index window = 0; window < std::ssize(starts); ++window)
    write_means(window, range.size() - starts[window], stride_, flags, writer);
}

}  // namespace hiergraph
