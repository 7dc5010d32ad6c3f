#include "table/column_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace hiergraph {

ColumnIndex::ColumnIndex(const Table& table) : table_(table) {
  for (const Column& column : table.columns) {
    by_name_.try_emplace(column.name, &column);
    by_canonical_name_.try_emplace(canonical_name(column.name), &column);
  }
  by_name_.erase("");
  by_canonical_name_.erase("");
}

const Column* ColumnIndex::find(std::string_view reference) const {
  if (const auto found = by_name_.find(std::string(reference)); found != by_name_.end()) return found->second;
  if (const Column* column = find_column_by_number(table_, reference)) return column;
  const auto found = by_canonical_name_.find(canonical_name(reference));
  return found == by_canonical_name_.end() ? nullptr : found->second;
}

const Column* find_column_by_number(const Table& table, std::string_view reference) {
  std::size_t number = 0;
  const bool is_number = std::from_chars(reference.begin(), reference.end(), number).ptr == reference.end() &&
                         !reference.starts_with('0');
  return is_number && number >= 1 && number <= table.columns.size() ? &table.columns[number - 1] : nullptr;
}

std::unordered_set<const Column*> find_ignored_columns(const Table& table, std::string_view ignore_list,
                                                       ColumnNumbers numbers) {
  std::unordered_set<const Column*> ignored;
  for (const Column& column : table.columns) {
    if (lower_case(column.name).ends_with(":ignore")) ignored.insert(&column);
  }
  if (ignore_list.empty()) return ignored;
  const ColumnIndex index(table);
  for (const std::string& reference : list_items(ignore_list)) {
    if (numbers == ColumnNumbers::kResolve || !parse_number(reference)) ignored.insert(index.find(reference));
  }
  ignored.erase(nullptr);
  return ignored;
}

std::string format_column_names(const Table& table) {
  constexpr std::size_t kMaxNames = 20;
  std::vector<std::string> names;
  for (const Column& column : std::views::take(table.columns, kMaxNames)) names.push_back(quote(column.name));
  return fmt::format("{}{}", fmt::join(names, ", "), table.columns.size() > kMaxNames ? ", ..." : "");
}

}  // namespace hiergraph
