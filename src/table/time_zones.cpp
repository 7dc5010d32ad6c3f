#include "table/time_zones.h"

#include <chrono>
#include <map>
#include <stdexcept>

#include "core/text.h"

namespace hiergraph {
namespace {

constexpr double kHour = 3600;

// Parses "+2", "-0530" or "+05:30".
std::optional<double> parse_offset(std::string_view text) {
  if (text.size() < 2 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const std::string_view digits = text.substr(1);
  const std::size_t hours_end = digits.contains(':') ? digits.find(':')
                                : digits.size() > 2  ? digits.size() - 2
                                                     : digits.size();
  const std::optional<double> hours = parse_number(digits.substr(0, hours_end));
  const std::optional<double> minutes =
      digits.size() > 2 ? parse_number(digits.substr(digits.size() - 2)) : 0;
  if (!(hours >= 0 && hours <= 14 && minutes >= 0 && minutes < 60)) return std::nullopt;
  return (text[0] == '-' ? -1 : 1) * (*hours + *minutes / 60) * kHour;
}

}  // namespace

std::optional<double> find_utc_offset(std::string_view zone, double local_time) {
  // CST is the North American zone, as in RFC 5322. IST, which has three common meanings, is left out.
  static const std::map<std::string_view, double> kHours = {
      {"UT", 0},    {"UTC", 0},   {"GMT", 0},  {"WET", 0},    {"WEST", 1},    {"BST", 1},   {"CET", 1},
      {"CEST", 2},  {"MEZ", 1},   {"MESZ", 2}, {"EET", 2},    {"EEST", 3},    {"MSK", 3},   {"WAT", 1},
      {"CAT", 2},   {"SAST", 2},  {"EAT", 3},  {"PKT", 5},    {"WIB", 7},     {"HKT", 8},   {"SGT", 8},
      {"AWST", 8},  {"JST", 9},   {"KST", 9},  {"ACST", 9.5}, {"ACDT", 10.5}, {"AEST", 10}, {"AEDT", 11},
      {"NZST", 12}, {"NZDT", 13}, {"BRT", -3}, {"EST", -5},   {"EDT", -4},    {"CST", -6},  {"CDT", -5},
      {"MST", -7},  {"MDT", -6},  {"PST", -8}, {"PDT", -7},   {"AKST", -9},   {"AKDT", -8}, {"HST", -10}};
  if (const auto found = kHours.find(zone); found != kHours.end()) return found->second * kHour;
  if (zone.starts_with("GMT") || zone.starts_with("UTC")) return parse_offset(zone.substr(3));
  if (!zone.contains('/')) return parse_offset(zone);
  try {
    const std::chrono::local_seconds time{std::chrono::seconds(static_cast<std::int64_t>(local_time))};
    return static_cast<double>(std::chrono::locate_zone(zone)->get_info(time).first.offset.count());
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace hiergraph
