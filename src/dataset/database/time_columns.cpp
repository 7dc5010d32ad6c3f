#include "dataset/database/time_columns.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "dataset/database/key_names.h"
#include "dataset/node_types.h"
#include "dataset/schema/column_words.h"
#include "table/numbers.h"
#include "table/times.h"

namespace hiergraph {
namespace {

constexpr std::string_view kInstantWords = " date datetime timestamp ts at epoch unixtime ";
constexpr std::string_view kPeriodWords = " time day week month year step tick t on dt utc local unix ms of ";
constexpr std::string_view kCreationWords =
    " create created creation insert inserted added recorded logged signup signed sign up register "
    "registered "
    "registration join joined since open opened start started placed posted sent hire hired enrolled listed "
    "occurred event purchase transaction order ";
constexpr std::string_view kUpdateWords =
    " last latest update updated modified modification changed edited deleted removed churn churned cancel "
    "cancelled canceled cancellation close closed resolved left terminated termination deactivated death "
    "died ";
constexpr std::string_view kAttributeWords =
    " birth birthday birthdate dateofbirth dob born due deadline expiry expires expiration scheduled planned "
    "estimated expected promised required ";

bool contains_word(std::string_view list, std::span<const std::string> words) {
  return std::ranges::any_of(words, [&](const std::string& word) { return has_word(list, word); });
}

// Also splits a name without separators, such as "orderdate".
std::vector<std::string> split_time_name(const std::string& name) {
  std::vector<std::string> words = split_words(name);
  for (const std::string_view ending : {"timestamp", "datetime", "date", "time"}) {
    if (words.empty() || words.back() == ending || words.back().ends_with("update")) break;
    if (!words.back().ends_with(ending)) continue;
    words.back().resize(words.back().size() - ending.size());
    words.emplace_back(ending);
    break;
  }
  return words;
}

TimeMeaning classify_time_name(std::vector<std::string> words, const TableName& table_name) {
  if (contains_word(kAttributeWords, words)) return TimeMeaning::kAttribute;
  std::erase_if(words, [](const std::string& word) {
    return has_word(kInstantWords, word) || has_word(kPeriodWords, word);
  });
  if (contains_word(kUpdateWords, words)) return TimeMeaning::kUpdate;
  const auto is_creation_word = [&](const std::string& word) {
    return has_word(kCreationWords, word) ||
           table_name.match_column(KeyName(word + "_id"), "") != NameMatch::kAbsent;
  };
  return std::ranges::all_of(words, is_creation_word) ? TimeMeaning::kCreation : TimeMeaning::kEvent;
}

bool is_referenced(const Database& database, const DatabaseTable& table) {
  return std::ranges::any_of(database.tables, [&](const DatabaseTable& other) {
    return &other != &table &&
           std::ranges::contains(other.schema.foreign_keys, table.schema.name, &ForeignKey::table);
  });
}

// Returns the candidate that is at least as late as the others in every row, or nullptr.
const Column* find_latest_column(const Table& table, std::span<const TimeCandidate> candidates,
                                 DateOrder date_order) {
  std::vector<std::vector<double>> times;
  for (const TimeCandidate& candidate : candidates) {
    if (DateColumn::is_likely(*candidate.column) != DateColumn::is_likely(*candidates[0].column))
      return nullptr;
    times.push_back(read_times(table, *candidate.column, date_order));
  }
  for (const auto& [candidate, own] : std::views::zip(candidates, times)) {
    const auto is_covered = [&](const std::vector<double>& other) {
      return std::ranges::equal(own, other, [](double a, double b) { return a >= b || std::isnan(b); });
    };
    if (std::ranges::all_of(times, is_covered)) return candidate.column;
  }
  return nullptr;
}

}  // namespace

void convert_to_seconds(std::vector<double>& times, TimeUnit unit) {
  if (unit <= TimeUnit::kSeconds) return;
  const double divisor = std::pow(1000, std::to_underlying(unit) - std::to_underlying(TimeUnit::kSeconds));
  for (double& time : times) time /= divisor;
}

TimeUnit infer_epoch_unit(std::span<const double> numbers) {
  double min = INFINITY, max = -INFINITY, scale = 1;
  for (const double number : numbers) {
    min = std::fmin(min, number);
    max = std::fmax(max, number);
  }
  using enum TimeUnit;
  for (const TimeUnit unit : {kSeconds, kMilliseconds, kMicroseconds, kNanoseconds}) {
    if (min <= max && min >= 1e8 * scale && max < 1e10 * scale) return unit;
    scale *= 1000;
  }
  return kNumber;
}

std::vector<TimeCandidate> list_time_candidates(const Database& database, const DatabaseTable& table,
                                                const std::string& plain_time_name) {
  const std::vector<std::string> plain_words = split_time_name(plain_time_name);
  const TableName table_name(table.schema.name, database.list_schemas());
  std::vector<TimeCandidate> candidates;
  for (const Column& column : table.table.columns) {
    if (!table.is_available(column) || table.binary_columns.contains(column.name)) continue;
    const std::vector<std::string> words = split_time_name(column.name);
    const TimeMeaning meaning = classify_time_name(words, table_name);
    const bool names_instant =
        !words.empty() && (has_word(kInstantWords, words.back()) || words[0] == "date");
    const bool names_unit = !words.empty() && !plain_words.empty() &&
                            (words.back() == plain_words.back() || words.back() == "time");
    bool holds_times = DateColumn::is_likely(column) || (table.table.rows() == 0 && names_instant);
    if (!holds_times && !table.key_columns.contains(column.name) &&
        !table.typed_columns.contains(column.name) &&
        (contains_word(kInstantWords, words) || contains_word(kPeriodWords, words) || names_unit ||
         meaning == TimeMeaning::kCreation)) {
      const NumberColumn numbers(table.table, column);
      const bool is_named = meaning != TimeMeaning::kEvent ? names_instant || names_unit
                                                           : names_instant && !plain_words.empty();
      holds_times = numbers.numbers > 0 && numbers.words == 0 &&
                    (is_named || infer_epoch_unit(numbers.values) != TimeUnit::kNumber);
    }
    if (holds_times) candidates.push_back({&column, meaning});
  }
  std::ranges::sort(candidates, {}, [](const TimeCandidate& candidate) -> const std::string& {
    return candidate.column->name;
  });
  return candidates;
}

const Column* choose_time_column(const Database& database, const DatabaseTable& table,
                                 std::vector<TimeCandidate> candidates, DateOrder date_order) {
  // A column that many rows lack is filled in later, if ever.
  const auto is_sparse = [&](const TimeCandidate& candidate) {
    return 10 * std::ranges::count_if(candidate.column->cells, is_gap) > table.table.rows();
  };
  for (TimeCandidate& candidate : candidates) {
    if (candidate.meaning == TimeMeaning::kEvent && is_sparse(candidate))
      candidate.meaning = TimeMeaning::kUpdate;
  }
  if (candidates.empty()) return nullptr;
  const TimeMeaning meaning = std::ranges::max(candidates, {}, &TimeCandidate::meaning).meaning;
  std::erase_if(candidates, [&](const TimeCandidate& candidate) { return candidate.meaning != meaning; });
  // If an entity appeared only at its last login, its absence would tell that a login is to come.
  const bool is_unsafe =
      meaning == TimeMeaning::kUpdate && (is_referenced(database, table) || is_sparse(candidates[0]));
  if (meaning == TimeMeaning::kAttribute || (is_unsafe && table.schema.foreign_keys.empty())) return nullptr;
  if (candidates.size() == 1 && !is_unsafe) return candidates[0].column;
  if (meaning == TimeMeaning::kCreation) {
    if (const Column* latest = find_latest_column(table.table, candidates, date_order)) return latest;
  }
  std::vector<std::string> names;
  names.reserve(candidates.size());
  for (const TimeCandidate& candidate : candidates) names.push_back(candidate.column->name);
  refuse(
      R"({}: the time at which a row was recorded is ambiguous; the candidates are {}. Choose with --schema FILE, as in {{"tables": {{"{}": {{"time_column": "{}"}}}}}} or with null for none, or leave columns out with --ignore)",
      table.table.name, format_values(names), table.schema.name, names[0]);
}

}  // namespace hiergraph
