#include "table/arrow_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "table/arrow_types.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

constexpr std::int64_t kMicrosecondsPerDay = 86'400 * kMicrosecondsPerSecond;

// Calls `visit` with a value of the integer type that `format` names.
template <class Visit>
auto visit_integer_type(char format, const Visit& visit) {
  switch (format) {
    case 'c':
      return visit(std::int8_t{});
    case 'C':
      return visit(std::uint8_t{});
    case 's':
      return visit(std::int16_t{});
    case 'S':
      return visit(std::uint16_t{});
    case 'i':
      return visit(std::int32_t{});
    case 'I':
      return visit(std::uint32_t{});
    case 'L':
      return visit(std::uint64_t{});
    default:
      return visit(std::int64_t{});
  }
}

// Returns `convert(value)` for each row, or `null_value` for a null, whose bytes are undefined.
template <class Value, class Result, class Convert>
std::vector<Result> transform_values(const ArrowSlice& slice, Result null_value, const Convert& convert) {
  std::vector<Result> results;
  resize_large(results, slice.length);
  const ArrowSlice local = slice;  // which the results cannot alias
  const bool has_nulls = local.has_nulls();
  for (Index row = 0; row < local.length; ++row)
    results[row] = has_nulls && local.is_null(row) ? null_value : convert(local.get_value<Value>(row));
  return results;
}

template <class Value, class Format>
Cells format_values(const ArrowSlice& slice, const Format& format) {
  return Cells::generate(slice.length, [&](Index row) {
    return slice.is_null(row) ? std::string() : format(slice.get_value<Value>(row));
  });
}

// Returns nullopt if a value does not fit into `Stored`.
template <class Integer, class Stored>
std::optional<Cells> store_integers(const ArrowSlice& slice) {
  bool fits = true;
  std::vector<Stored> integers = transform_values<Integer>(slice, kMissing<Stored>, [&](Integer value) {
    fits &= std::in_range<Stored>(value) && std::cmp_not_equal(value, kMissing<Stored>);
    return static_cast<Stored>(value);
  });
  return fits ? std::optional(Cells(TypedValues{std::move(integers)})) : std::nullopt;
}

template <class Integer>
Cells convert_integers(const ArrowSlice& slice) {
  std::optional<Cells> cells = store_integers<Integer, std::int32_t>(slice);
  if (!cells) cells = store_integers<Integer, std::int64_t>(slice);
  return cells ? *std::move(cells)
               : format_values<Integer>(slice, [](Integer value) { return fmt::to_string(value); });
}

// Infinite and huge values are text, as in a file.
template <class Stored>
Cells store_floats(std::vector<Stored> numbers) {
  const auto is_too_large = [](Stored number) { return std::abs(number) >= kMaxMagnitude; };
  const bool is_text = std::ranges::any_of(numbers, is_too_large);
  TypedValues values{std::move(numbers)};
  return is_text ? Cells::generate(values.size(), [&](Index row) { return values.format_row(row); })
                 : Cells(std::move(values));
}

template <class Float, class Stored>
Cells convert_floats(const ArrowSlice& slice) {
  // The sum turns -0 into 0.
  return store_floats(transform_values<Float>(slice, kMissing<Stored>,
                                              [](Float value) { return static_cast<Stored>(value) + 0; }));
}

// A little-endian integer in two's complement.
template <std::size_t kLimbCount>
struct DecimalLimbs {
  std::array<std::uint32_t, kLimbCount> limbs;

  bool is_negative() const { return limbs.back() >> 31 != 0; }

  // Returns nullopt unless the value fits into 64 bits.
  std::optional<std::int64_t> to_integer() const {
    std::array<std::uint32_t, 8> extended{}, expected{};
    extended.fill(is_negative() ? ~0U : 0U);
    expected = extended;
    std::ranges::copy(limbs, extended.begin());
    const auto value = static_cast<std::int64_t>(std::uint64_t{extended[1]} << 32 | extended[0]);
    const bool fits =
        std::equal(extended.begin() + 2, extended.end(), expected.begin()) && (value < 0) == is_negative();
    return fits && !is_missing_value(value) ? std::optional(value) : std::nullopt;
  }

  std::string format_digits() const {
    std::array magnitude = limbs;
    for (std::uint64_t carry = 1; std::uint32_t& limb : magnitude) {
      if (is_negative()) limb = static_cast<std::uint32_t>(carry += ~limb);
      carry >>= 32;
    }
    std::string digits;
    do {
      std::uint64_t remainder = 0;
      for (std::size_t i = kLimbCount; i-- > 0; remainder %= 10)
        magnitude[i] = static_cast<std::uint32_t>((remainder = remainder << 32 | magnitude[i]) / 10);
      digits += static_cast<char>('0' + remainder);
    } while (std::ranges::any_of(magnitude, std::identity()));
    if (is_negative()) digits += '-';
    return {digits.rbegin(), digits.rend()};
  }
};

// Decimals without a fraction stay exact, since they may be ids. Others become the nearest double.
template <std::size_t kLimbCount>
Cells convert_decimals(const ArrowSlice& slice, int scale) {
  using Decimal = DecimalLimbs<kLimbCount>;
  if (scale == 0) {
    bool fits = true;
    std::vector integers =
        transform_values<Decimal>(slice, kMissing<std::int64_t>, [&](const Decimal& value) {
          const std::optional<std::int64_t> integer = value.to_integer();
          fits = fits && integer;
          return integer.value_or(0);
        });
    return fits ? Cells(TypedValues{std::move(integers)})
                : format_values<Decimal>(slice, [](const Decimal& value) { return value.format_digits(); });
  }
  const double divisor = std::pow(10.0, scale);
  return store_floats(transform_values<Decimal>(slice, kMissing<double>, [&](const Decimal& value) {
    // The quotient is correctly rounded if both operands are exact.
    const std::optional<std::int64_t> integer = value.to_integer();
    if (integer && std::abs(*integer) < std::int64_t{1} << 53 && scale > 0 && scale <= 22)
      return static_cast<double>(*integer) / divisor;
    return parse_number(fmt::format("{}e{}", value.format_digits(), -Index{scale})).value_or(NAN);
  }));
}

// The format is "d:PRECISION,SCALE" or "d:PRECISION,SCALE,BITS".
Cells convert_decimals(const ArrowSlice& slice) {
  const std::vector<std::string_view> parameters = split(slice.get_format(), ',');
  int scale = 0;
  std::from_chars(parameters.at(1).begin(), parameters.at(1).end(), scale);
  const std::string_view bits = parameters.size() > 2 ? parameters[2] : "128";
  return bits == "32"    ? convert_decimals<1>(slice, scale)
         : bits == "64"  ? convert_decimals<2>(slice, scale)
         : bits == "128" ? convert_decimals<4>(slice, scale)
                         : convert_decimals<8>(slice, scale);
}

// `unit` is the third character of a temporal format. Nanoseconds are rounded down.
std::int64_t to_microseconds(std::int64_t ticks, char unit) {
  if (unit == 'n') return ticks / 1000 - (ticks % 1000 < 0 ? 1 : 0);
  const std::int64_t factor = unit == 'D'   ? kMicrosecondsPerDay
                              : unit == 's' ? kMicrosecondsPerSecond
                              : unit == 'm' ? 1000
                                            : 1;
  std::int64_t microseconds = 0;
  return __builtin_mul_overflow(ticks, factor, &microseconds) ? INT64_MAX : microseconds;
}

// A timestamp with a zone counts from 1970 in UTC, so the zone itself is not needed.
template <class Ticks>
Cells convert_times(const ArrowSlice& slice, TimeKind kind) {
  constexpr std::int64_t kYear1 = -719'162 * kMicrosecondsPerDay,
                         kYear10000 = 2'932'897 * kMicrosecondsPerDay;
  const char unit = slice.get_format()[2];
  const auto convert = [&](Ticks ticks) {
    // Databases write "infinity" as the largest value.
    const std::int64_t time = to_microseconds(ticks, unit);
    return time >= kYear1 && time < kYear10000 ? time : kMissing<std::int64_t>;
  };
  return Cells(TypedValues{transform_values<Ticks>(slice, kMissing<std::int64_t>, convert), kind});
}

template <class Ticks>
Cells format_times_of_day(const ArrowSlice& slice) {
  return format_values<Ticks>(slice, [unit = slice.get_format()[2]](Ticks ticks) {
    const auto [seconds, fraction] = std::div(to_microseconds(ticks, unit), kMicrosecondsPerSecond);
    const std::string text =
        fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    return fraction == 0 ? text : fmt::format("{}.{:06}", text, fraction);
  });
}

Cells convert_durations(const ArrowSlice& slice) {
  const char unit = slice.get_format()[2];
  const double ticks_per_second = unit == 's' ? 1 : unit == 'm' ? 1e3 : unit == 'u' ? 1e6 : 1e9;
  return Cells(transform_values<std::int64_t>(slice, kMissing<double>, [&](std::int64_t ticks) {
    return static_cast<double>(ticks) / ticks_per_second;
  }));
}

std::string format_uuid(const std::array<std::uint8_t, 16>& bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    for (const int digit : {bytes[i] >> 4, bytes[i] & 15}) text += "0123456789abcdef"[digit];
  }
  return text;
}

}  // namespace

Cells convert_fixed_width(const ArrowSlice& slice) {
  const std::string_view format = slice.get_format();
  switch (classify_arrow_type(slice.schema)) {
    case ArrowKind::kInteger:
      return visit_integer_type(format[0],
                                [&]<class Integer>(Integer) { return convert_integers<Integer>(slice); });
    case ArrowKind::kFloat:
      return format == "e"   ? convert_floats<_Float16, float>(slice)
             : format == "f" ? convert_floats<float, float>(slice)
                             : convert_floats<double, double>(slice);
    case ArrowKind::kDecimal:
      return convert_decimals(slice);
    case ArrowKind::kDate:
      return format == "tdD" ? convert_times<std::int32_t>(slice, TimeKind::kDate)
                             : convert_times<std::int64_t>(slice, TimeKind::kDate);
    case ArrowKind::kTimestamp:
      return convert_times<std::int64_t>(slice, format.size() > 4 ? TimeKind::kUtc : TimeKind::kWithoutZone);
    case ArrowKind::kTimeOfDay:
      return format == "tts" || format == "ttm" ? format_times_of_day<std::int32_t>(slice)
                                                : format_times_of_day<std::int64_t>(slice);
    case ArrowKind::kDuration:
      return convert_durations(slice);
    case ArrowKind::kUuid:
      return format_values<std::array<std::uint8_t, 16>>(slice, format_uuid);
    default:
      return Cells(std::vector(slice.length, kMissing<double>));  // the null type
  }
}

std::vector<NodeId> read_dictionary_indices(const ArrowSlice& slice) {
  const Index entry_count = slice.array.dictionary->length;
  if (entry_count >= INT32_MAX) refuse("has a dictionary of more than {} values", INT32_MAX);
  return visit_integer_type(slice.get_format()[0], [&]<class Integer>(Integer) {
    return transform_values<Integer>(slice, static_cast<NodeId>(entry_count), [&](Integer index) {
      if (std::cmp_less(index, 0) || std::cmp_greater_equal(index, entry_count))
        refuse("has the dictionary index {}, but its dictionary has {}", index,
               counted(entry_count, "value"));
      return static_cast<NodeId>(index);
    });
  });
}

}  // namespace hiergraph
