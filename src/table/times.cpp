#include "table/times.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <optional>

#include "core/error.h"
#include "table/numbers.h"
#include "table/time_zones.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

// Reads "2024-03-01" and "2024-03-01 12:30:00", the usual forms, many times faster than DateParser. Returns
// nullopt for any other text.
std::optional<double> parse_iso_time(std::string_view cell) {
  if (cell.size() == 20 && cell.back() == 'Z') cell.remove_suffix(1);
  constexpr std::string_view kPattern = "0000-00-00 00:00:00";
  const auto matches = [](char character, char expected) {
    return expected == '0' ? character >= '0' && character <= '9'
                           : character == expected || (expected == ' ' && character == 'T');
  };
  if ((cell.size() != 10 && cell.size() != kPattern.size()) ||
      !std::ranges::equal(cell, kPattern.substr(0, cell.size()), matches))
    return std::nullopt;
  const auto read_pair = [&](std::size_t offset) {
    return offset < cell.size() ? 10 * (cell[offset] - '0') + cell[offset + 1] - '0' : 0;
  };
  const auto date = std::chrono::year(100 * read_pair(0) + read_pair(2)) / read_pair(5) / read_pair(8);
  const int hour = read_pair(11), minute = read_pair(14), second = read_pair(17);
  if (!date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return 86'400.0 * std::chrono::sys_days(date).time_since_epoch().count() + 3600 * hour + 60 * minute +
         second;
}

class DateParser {
 public:
  explicit DateParser(std::string_view cell) : text_(cell.substr(0, 96)), rest_(text_.c_str()) {}

  std::optional<double> seconds(bool day_first) {
    if (!take({"%a %b %d %H:%M:%S %z %Y"}) && !take_date(day_first)) return std::nullopt;
    const double fraction = take_time();
    const int day = parts_.tm_mday;
    const bool has_offset = take({" %z"}) || parts_.tm_gmtoff != 0;
    const auto offset = static_cast<double>(parts_.tm_gmtoff);
    const double local_time = static_cast<double>(timegm(&parts_)) + fraction;
    if (parts_.tm_mday != day) return std::nullopt;  // timegm moves 31 February into March

    std::string_view zone = trim(rest_);
    zone = zone.substr(0, zone.find(" ("));  // JavaScript appends the zone's long name
    if (zone.starts_with('[') && zone.ends_with(']')) zone = zone.substr(1, zone.size() - 2);
    if (zone.empty()) return local_time - offset;
    if (const auto zone_offset = find_utc_offset(zone, local_time))
      return local_time - (has_offset ? offset : *zone_offset);
    const bool is_abbreviation =
        zone.size() <= 5 && zone != "AM" && zone != "PM" &&
        zone.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string_view::npos;
    if (!is_abbreviation && !(has_offset && zone.contains('/'))) return std::nullopt;
    if (!has_offset) unknown_zone_ = zone;
    return local_time - offset;
  }

  // Returns the abbreviation of a time zone that `seconds` could not resolve, or an empty string.
  const std::string& get_unknown_zone() const { return unknown_zone_; }

 private:
  // By the first format that fits, and does not stop within a number.
  bool take(std::initializer_list<const char*> formats) {
    for (const char* format : formats) {
      std::tm parts = parts_;
      const char* after = strptime(rest_, format, &parts);
      if (after == nullptr || (*after >= '0' && *after <= '9')) continue;
      parts_ = parts;
      rest_ = after;
      return true;
    }
    return false;
  }

  bool take_date(bool day_first) {
    const std::size_t digits = text_.find_first_not_of("0123456789");
    if (digits == 4) return take({"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"});
    if (digits == 0) return take({"%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y"});
    if (digits > 2) return false;
    // With points, the day always leads, and a short year would be a version number.
    if (take({"%d %b %Y", "%d-%b-%y", "%d-%b-%Y"}) || (take({"%d.%m.%Y"}) && parts_.tm_year > -900))
      return true;
    rest_ = text_.c_str();
    const bool taken =
        day_first ? take({"%d/%m/%y", "%d/%m/%Y", "%d-%m-%Y"}) : take({"%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y"});
    return taken && parts_.tm_year > -900;
  }

  // Returns the fraction of a second.
  double take_time() {
    const bool has_minutes = take({"T%H:%M", " %H:%M", ", %H:%M", " at %H:%M"});
    std::string fraction;
    if (has_minutes && take({":%S"}) && (*rest_ == '.' || *rest_ == ',')) {
      fraction = "0.";
      for (++rest_; *rest_ >= '0' && *rest_ <= '9'; ++rest_) fraction += *rest_;
    }
    const char* const start = rest_;
    const std::tm before = parts_;
    if (!has_minutes && !take({" %H"})) return 0;
    const bool is_am = take({" AM", " am", " a.m.", " A.M."}),
               is_pm = !is_am && take({" PM", " pm", " p.m.", " P.M."});
    if ((is_am || is_pm) && parts_.tm_hour <= (is_am ? 12 : 23)) {
      parts_.tm_hour = parts_.tm_hour % 12 + (is_pm ? 12 : 0);
    } else {
      rest_ = start;
      parts_ = before;
    }
    return parse_number(fraction).value_or(0);
  }

  std::string text_, unknown_zone_;
  const char* rest_;
  std::tm parts_{};
};

}  // namespace

bool DateColumn::is_likely(const Column& column) {
  constexpr Index kSample = 20;
  Index filled = 0, dates = 0;
  for (Index row = 0; row < column.cells.size() && filled < kSample; ++row) {
    if (is_gap(column.cells[row])) continue;
    ++filled;
    dates +=
        DateParser(column.cells[row]).seconds(true) || DateParser(column.cells[row]).seconds(false) ? 1 : 0;
  }
  return 2 * dates > filled;
}

DateColumn::DateColumn(const Table& table, const Column& column, DateOrder given_order)
    : seconds(table.rows(), NAN), order(given_order) {
  if (const TypedValues* typed = column.cells.get_typed_values(); typed != nullptr && typed->holds_times()) {
    seconds = typed->to_doubles();
    dates = std::ranges::count_if(seconds, [](double time) { return !std::isnan(time); });
    return;
  }
  Index doubtful = -1, only_day_first = 0, only_month_first = 0;
  for (Index row = 0; row < table.rows() && order == DateOrder::kInferred; ++row) {
    const std::string_view cell = column.cells[row];
    if (cell.find_first_of("/-") > 2) continue;
    const auto day_first = DateParser(cell).seconds(true), month_first = DateParser(cell).seconds(false);
    if (day_first && month_first && day_first != month_first && doubtful < 0) doubtful = row;
    only_day_first += day_first && !month_first ? 1 : 0;
    only_month_first += month_first && !day_first ? 1 : 0;
  }
  if (only_day_first + only_month_first > 0) {
    order = only_day_first >= only_month_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  } else if (doubtful >= 0) {
    refuse("{}: {} could have the day or the month first; pass --date-order day-first or month-first",
           table.where(doubtful, column), quote(column.cells[doubtful]));
  }
  for (Index row = table.rows() - 1; row >= 0; --row) {
    if (const std::optional<double> time =
            unknown_zone.empty() ? parse_iso_time(column.cells[row]) : std::nullopt) {
      seconds[row] = *time;
      ++dates;
      continue;
    }
    if (is_gap(column.cells[row])) continue;
    DateParser parser(column.cells[row]);
    const std::optional<double> time = parser.seconds(order != DateOrder::kMonthFirst);
    // An unknown zone only shifts the column, provided that every cell has the same one.
    if (time && dates == 0) unknown_zone = parser.get_unknown_zone();
    if (time && parser.get_unknown_zone() != unknown_zone) {
      refuse(
          "{}: the column mixes time zones, and {} is unknown or ambiguous; write it as an offset such as "
          "+05:30",
          table.where(row, column), quote(std::max(unknown_zone, parser.get_unknown_zone())));
    }
    seconds[row] = time.value_or(NAN);
    ++(time ? dates : words);
    if (!time) first_word = row;
  }
}

void DateColumn::refuse_words(const Table& table, const Column& column, std::string_view remedy) const {
  if (words == 0) return;
  refuse("{}: {} is not a time like the rest of the column; write it as 2024-03-01 or 2024-03-01 12:30:00{}",
         table.where(first_word, column), quote(column.cells[first_word]), remedy);
}

std::vector<double> read_times(const Table& table, const Column& column, DateOrder order) {
  NumberColumn numbers(table, column);
  if (numbers.words == 0) return std::move(numbers.values);
  if (numbers.is_mostly_numbers())
    refuse("{}: {} is not a time; write all as numbers, or all as dates",
           table.where(numbers.first_word, column), quote(column.cells[numbers.first_word]));
  DateColumn dates(table, column, order);
  dates.refuse_words(table, column, "");
  return std::move(dates.seconds);
}

}  // namespace hiergraph
