#include "table/typed_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <chrono>

#include "core/parallel.h"
#include "core/sparse.h"

namespace hiergraph {
namespace {

// Returns the double that is nearest to the shortest decimal of `number`.
double widen_float(float number) {
  static constexpr auto kPowers =
      std::to_array({1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14});
  constexpr double kRoundingShift = 0x1.8p52;  // adding it rounds to the nearest integer
  double result = number;
  const double magnitude = std::abs(result);
  if (magnitude >= 0x1p-16 && magnitude < 0x1p16) {
    // Rounds to 9, 8, 7 and 6 digits, which is several times faster than formatting and parsing.
    const int binary_exponent = static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023;
    int decimals = 5 - ((binary_exponent * 1233) >> 12);  // 1233 / 4096 is log10(2)
    decimals -= magnitude * kPowers[decimals] >= 1e6 ? 1 : 0;
    for (int extra = 3; extra >= 0; --extra) {
      const double power = kPowers[decimals + extra];
      const double rounded = ((number * power + kRoundingShift) - kRoundingShift) / power;
      result = static_cast<float>(rounded) == number ? rounded : result;
    }
  } else if (!std::isnan(result) && (result != std::floor(result) || magnitude >= 0x1p53)) {
    std::array<char, 32> digits{};
    std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr, result);
  }
  return result;
}

template <class Number>
double to_double(Number number) {
  if constexpr (std::is_same_v<Number, float>) return widen_float(number);
  return is_missing_value(number) ? NAN : static_cast<double>(number);
}

// Returns the whole seconds of a time, and the microseconds after them.
std::pair<std::int64_t, std::int64_t> split_seconds(std::int64_t microseconds) {
  const auto [seconds, rest] = std::div(microseconds, kMicrosecondsPerSecond);
  return rest < 0 ? std::pair(seconds - 1, rest + kMicrosecondsPerSecond) : std::pair(seconds, rest);
}

// Formats a time as Python's str() does.
std::string format_time(std::int64_t microseconds, TimeKind kind) {
  const auto [seconds, fraction] = split_seconds(microseconds);
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  std::string text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (kind == TimeKind::kDate) return text;
  const std::chrono::hh_mm_ss clock(time - day);
  text += fmt::format(" {:02}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(),
                      clock.seconds().count());
  if (fraction != 0) text += fmt::format(".{:06}", fraction);
  return kind == TimeKind::kUtc ? text + "+00:00" : text;
}

std::string format_list(const Lists& lists, Index row) {
  const auto [begin, length] = lists.ranges[row];
  const TypedValues* typed = lists.elements.get_typed_values();
  std::string text;
  for (Index i = begin; i < begin + length; ++i) {
    if (i > begin) text += ';';
    text += typed != nullptr ? typed->format_row(i) : std::string(lists.elements[i]);
  }
  const bool is_integer = !text.empty() && text.find_first_not_of("-0123456789") == std::string::npos;
  return lists.marks_single_numbers && is_integer ? text + ';' : text;
}

template <class Number>
std::vector<Cells> transpose_vectors(std::span<const Lists::Range> ranges,
                                     const std::vector<Number>& elements, Index length) {
  constexpr Index kColumnsPerTask = 16;  // a cache line of floats
  std::vector<Cells> result(length);
  parallel_ranges(length, kColumnsPerTask, [&](Index first, Index last) {
    std::vector<std::vector<Number>> columns(last - first, std::vector(ranges.size(), kMissing<Number>));
    for (std::size_t row = 0; row < ranges.size(); ++row) {
      for (Index i = first; i < std::min(last, ranges[row].length); ++i)
        columns[i - first][row] = elements[ranges[row].begin + i];
    }
    for (Index i = first; i < last; ++i) result[i] = Cells(TypedValues{std::move(columns[i - first])});
  });
  return result;
}

}  // namespace

Index TypedValues::size() const {
  return std::visit([](const auto& rows) { return static_cast<Index>(rows.size()); }, values);
}

std::string TypedValues::format_row(Index row) const {
  return std::visit(
      [&]<class Rows>(const Rows& rows) -> std::string {
        if constexpr (std::is_same_v<Rows, Lists>) {
          return format_list(rows, row);
        } else if constexpr (std::is_integral_v<typename Rows::value_type>) {
          if (is_missing_value(rows[row])) return "";
          return holds_times() ? format_time(rows[row], time_kind) : fmt::to_string(rows[row]);
        } else {
          return format_cell(to_double(rows[row]));
        }
      },
      values);
}

std::vector<double> TypedValues::to_doubles() const {
  std::vector<double> result(size());
  const auto to_seconds = [](std::int64_t microseconds) -> double {
    if (is_missing_value(microseconds)) return NAN;
    const auto [seconds, fraction] = split_seconds(microseconds);
    return static_cast<double>(seconds) + static_cast<double>(fraction) / kMicrosecondsPerSecond;
  };
  const auto convert = [&]<class Rows>(const Rows& rows) {
    if constexpr (!std::is_same_v<Rows, Lists>)
      std::ranges::transform(rows, result.begin(), [](auto number) { return to_double(number); });
  };
  if (holds_times()) {
    std::ranges::transform(std::get<std::vector<std::int64_t>>(values), result.begin(), to_seconds);
  } else {
    std::visit(convert, values);
  }
  return result;
}

TypedValues TypedValues::select_rows(std::span<const NodeId> rows) const {
  return std::visit(
      [&]<class Rows>(const Rows& all) -> TypedValues {
        if constexpr (std::is_same_v<Rows, Lists>) {
          return {Lists{select(all.ranges, rows), all.elements, all.marks_single_numbers}};
        } else {
          return {select(all, rows), time_kind};
        }
      },
      values);
}

std::vector<Cells> split_vectors(const Cells& cells) {
  constexpr Index kMaxLength = 100'000, kMaxMissingElements = 10'000'000;
  const TypedValues* typed = cells.get_typed_values();
  const Lists* lists = typed != nullptr ? std::get_if<Lists>(&typed->values) : nullptr;
  if (lists == nullptr || lists->ranges.empty() || !lists->elements.holds_numbers()) return {};
  const Index length = std::ranges::max(lists->ranges, {}, &Lists::Range::length).length;
  const Index filled_count = std::ranges::count(lists->ranges, length, &Lists::Range::length);
  const Index empty_count = std::ranges::count(lists->ranges, 0, &Lists::Range::length);
  if (length > kMaxLength || filled_count + empty_count != cells.size() ||
      (length * empty_count > kMaxMissingElements && cells.size() > 20 * filled_count))
    return {};
  return std::visit(
      [&]<class Rows>(const Rows& elements) -> std::vector<Cells> {
        if constexpr (!std::is_same_v<Rows, Lists>) return transpose_vectors(lists->ranges, elements, length);
        return {};
      },
      lists->elements.get_typed_values()->values);
}

}  // namespace hiergraph
