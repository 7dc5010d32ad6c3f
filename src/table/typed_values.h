#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "table/cells.h"

namespace hiergraph {

// The value that stands for a missing one in TypedValues.
template <class Number>
inline constexpr Number kMissing = std::is_integral_v<Number> ? std::numeric_limits<Number>::min()
                                                              : std::numeric_limits<Number>::quiet_NaN();

template <class Number>
bool is_missing_value(Number value) {
  return std::is_integral_v<Number> ? value == kMissing<Number> : std::isnan(value);
}

// Each row is a range of `elements`. A missing list is empty.
struct Lists {
  struct Range {
    Index begin, length;
  };

  std::vector<Range> ranges;
  Cells elements;
  // Whether the list [7] has the text "7;", so that it is not read as a number among longer lists.
  bool marks_single_numbers = false;

  std::size_t size() const { return ranges.size(); }
};

enum class TimeKind { kNotTime, kDate, kWithoutZone, kUtc };

inline constexpr std::int64_t kMicrosecondsPerSecond = 1'000'000;

// The values of a column that is not stored as text. A float stands for its shortest decimal, as in a CSV
// file: 0.1F is 0.1, and not 0.10000000149.
struct TypedValues {
  std::variant<std::vector<std::int32_t>, std::vector<std::int64_t>, std::vector<float>, std::vector<double>,
               Lists>
      values;
  // Unless it is kNotTime, `values` are 64-bit microseconds since 1970.
  TimeKind time_kind = TimeKind::kNotTime;

  Index size() const;
  bool holds_numbers() const { return !holds_times() && !std::holds_alternative<Lists>(values); }
  bool holds_times() const { return time_kind != TimeKind::kNotTime; }

  std::string format_row(Index row) const;

  // Returns numbers as they are and times as seconds, with NaN for a missing value. Requires no lists.
  std::vector<double> to_doubles() const;

  TypedValues select_rows(std::span<const NodeId> rows) const;
};

// If `cells` are lists of numbers that all have one length or are empty, returns a column for each element.
// Otherwise, or if nearly all elements of a large result would be missing, returns no columns.
std::vector<Cells> split_vectors(const Cells& cells);

}  // namespace hiergraph
