#include "dataset/database/key_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "core/sparse.h"
#include "dataset/schema/edge_table.h"
#include "table/numbers.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

// Adds the cells to `values` in the order of their rows, and returns their indices.
std::vector<NodeId> intern_cells(const Cells& cells, Interner& values) {
  if (const TypedValues* typed = cells.get_typed_values())  // reading the cells would cache their text
    return values.add_all(Strings::generate(cells.size(), [&](Index row) { return typed->format_row(row); }));
  const Strings* dictionary = cells.dictionary();
  if (dictionary == nullptr) return values.add_all(cells);
  std::vector<NodeId> entries, index_of_entry(dictionary->size(), kNone);
  for (const NodeId entry : cells.codes()) {
    if (std::exchange(index_of_entry[entry], 0) == kNone) entries.push_back(entry);
  }
  const std::vector<NodeId> indices = values.add_all(
      Strings::generate(std::ssize(entries), [&](Index i) { return (*dictionary)[entries[i]]; }));
  for (std::size_t i = 0; i < entries.size(); ++i) index_of_entry[entries[i]] = indices[i];
  return select(index_of_entry, cells.codes());
}

// Removes the markers of missing values, and merges "7.0" into "7".
void normalize_key_values(KeyValues& key) {
  const Strings& cells = key.values.strings();
  const auto is_spelled = [](std::string_view cell) { return parse_integer_spelling(cell).has_value(); };
  const bool has_spellings =
      std::ranges::any_of(cells, is_spelled) && std::ranges::none_of(cells, is_fractional_id);
  if (!has_spellings && std::ranges::none_of(cells, is_missing_id)) return;
  Interner values;
  std::vector<NodeId> indices;
  for (const std::string_view cell : cells) {
    const auto spelling = has_spellings ? parse_integer_spelling(cell) : std::nullopt;
    if (spelling && spelling->is_rounded && key.rounded_row == kNone)
      key.rounded_row =
          static_cast<NodeId>(std::ranges::find(key.codes, std::ssize(indices)) - key.codes.begin());
    indices.push_back(is_missing_id(cell) ? kNone : values.add(spelling ? spelling->key : cell));
  }
  renumber(key.codes, indices);
  key.values = std::move(values);
}

// Returns the index in `parent.values` of each of `child.values`, kNone or kDangling. A placeholder such as
// NA or -1 is a missing value unless `parent` has it.
std::vector<NodeId> match_key_values(const KeyValues& child, const KeyValues& parent) {
  std::vector<NodeId> matches;
  matches.reserve(child.values.size());
  for (const std::string_view value : child.values.strings()) {
    const NodeId match = parent.values.find(value);
    matches.push_back(match != kNone                                   ? match
                      : value == "0" || value == "-1" || is_gap(value) ? kNone
                                                                       : kDangling);
  }
  return matches;
}

// Returns no numbers unless all `values` are integers.
std::vector<double> parse_key_integers(const Strings& values) {
  std::vector<double> numbers;
  for (const std::string_view value : values) {
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
    if (error != std::errc() || end != value.end()) return {};
    numbers.push_back(static_cast<double>(number));
  }
  return numbers;
}

}  // namespace

KeyValues::KeyValues(std::span<const Column* const> columns) {
  if (columns.size() == 1) {
    codes = intern_cells(columns[0]->cells, values);
    normalize_key_values(*this);
    return;
  }
  std::vector<KeyValues> parts;
  for (const Column* const& column : columns)
    rounded_row = std::max(rounded_row, parts.emplace_back(std::span(&column, 1)).rounded_row);
  for (Index row = 0; row < columns[0]->cells.size(); ++row) {
    std::string value;
    const bool is_complete = std::ranges::all_of(parts, [&](const KeyValues& part) {
      if (part.codes[row] == kNone) return false;
      for (const char character : part.values.strings()[part.codes[row]])
        (value += character == '|' || character == '\\' ? "\\" : "") += character;
      value += '|';
      return true;
    });
    codes.push_back(is_complete ? values.add(std::string_view(value).substr(0, value.size() - 1)) : kNone);
  }
}

std::vector<NodeId> match_keys(const KeyValues& child, const KeyValues& parent) {
  std::vector<NodeId> row_of_value(parent.values.size());
  for (NodeId row = 0; row < std::ssize(parent.codes); ++row) {
    if (parent.codes[row] != kNone) row_of_value[parent.codes[row]] = row;
  }
  std::vector<NodeId> matches = match_key_values(child, parent), rows = child.codes;
  for (NodeId& match : matches) match = match < 0 ? match : row_of_value[match];
  renumber_nodes(rows, matches);
  return rows;
}

KeyOverlap::KeyOverlap(const KeyValues& child, const KeyValues& parent) {
  constexpr double kMinDensity = 0.1;
  std::vector<NodeId> matches = match_key_values(child, parent);
  for (const NodeId code : child.codes) {
    if (code == kNone || matches[code] == kNone) continue;
    ++filled_count;
    match_rate += matches[code] >= 0 ? 1 : 0;
  }
  match_rate /= static_cast<double>(std::max<Index>(filled_count, 1));
  std::erase_if(matches, [](NodeId match) { return match < 0; });
  distinct_count = std::ssize(matches);
  const std::vector<double> numbers =
      matches.empty() ? std::vector<double>() : parse_key_integers(parent.values.strings());
  if (numbers.empty()) return;
  // A few far values, such as 9999 for "unknown", do not make the others sparse.
  std::vector<double> sorted = numbers;
  const auto median = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, median);
  const auto count = static_cast<double>(numbers.size());
  is_dense = count / 2 + 1 >= kMinDensity * (*median - std::ranges::min(numbers));
  if (!is_dense) return;
  const auto [low, high] = std::ranges::minmax(select(numbers, matches));
  coverage = static_cast<double>(std::ranges::count_if(
                 numbers, [&](double number) { return number >= low && number <= high; })) /
             count;
}

bool KeyOverlap::spans_parent() const {
  constexpr double kMinCoverage = 0.8, kMinProbability = 0.01;
  return coverage >= kMinCoverage || std::pow(coverage, distinct_count) >= kMinProbability;
}

}  // namespace hiergraph
