#include "table/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>

#include "core/error.h"
#include "table/column_index.h"

namespace hiergraph {

Index Table::line(Index row) const {
  const auto after = std::ranges::upper_bound(line_jumps, row, {}, &std::pair<Index, Index>::first);
  return after == line_jumps.begin() ? row + 1 : std::prev(after)->second + row - std::prev(after)->first;
}

std::vector<std::string> Table::get_column_names() const {
  return {std::from_range, std::views::transform(columns, &Column::name)};
}

void Table::set_line(Index row, Index number) {
  if (line(row) != number) line_jumps.emplace_back(row, number);
}

void Table::add_row(Index line_number, std::initializer_list<std::string_view> cells) {
  set_line(rows(), line_number);
  for (auto column = columns.begin(); const std::string_view cell : cells) (column++)->cells.push_back(cell);
}

Table Table::select_rows(std::span<const NodeId> rows) const {
  Table result{name, {}, header, delimiter};
  for (Index i = 0; i < std::ssize(rows); ++i) result.set_line(i, line(rows[i]));
  for (const Column& column : columns)
    result.columns.push_back({column.name, column.cells.select_rows(rows), column.declared_text});
  return result;
}

std::string Table::where(Index row, const Column& column) const {
  return fmt::format("{}, line {}, column {}", name, line(row), quote(column.name));
}

const Column* Table::find(std::span<const std::string_view> names) const {
  for (const std::string_view wanted : names) {
    const auto found =
        std::ranges::find(columns, wanted, [](const Column& c) { return canonical_name(c.name); });
    if (found != columns.end()) return &*found;
  }
  return nullptr;
}

const Column* Table::find(std::string_view reference) const {
  if (reference.empty()) return nullptr;
  if (const auto found = std::ranges::find(columns, reference, &Column::name); found != columns.end())
    return &*found;
  if (const Column* column = find_column_by_number(*this, reference)) return column;
  const std::string canonical = canonical_name(reference);
  return canonical.empty() ? nullptr : find(std::vector<std::string_view>{canonical});
}

const Column& Table::require(std::string_view reference, std::string_view flag) const {
  if (const Column* found = find(reference)) return *found;
  refuse("{}: {} names the column {}, but the columns are {}", name, flag, quote(reference),
         format_column_names(*this));
}

void Table::promote_first_row_to_header() {
  for (Column& column : columns) {
    column = {std::string(column.cells[0]),
              Cells::generate(column.cells.size() - 1, [&](Index row) { return column.cells[row + 1]; })};
  }
  for (auto& jump : line_jumps) --jump.first;
  header = Header::kPresent;
}

std::string canonical_name(std::string_view name) {
  // Neo4j puts a column's role after a colon, and Gremlin its type.
  if (const std::size_t colon = name.rfind(':'); colon != std::string_view::npos) {
    const std::string suffix = lower_case(name.substr(colon + 1, name.find('(', colon) - colon - 1));
    constexpr std::string_view kRoles = " id start_id end_id label ";
    constexpr std::string_view kTypes =
        " string int long short byte float double bool boolean date datetime ";
    if (kRoles.contains(" " + suffix + " ")) return canonical_name(suffix);
    if (kTypes.contains(" " + suffix + " ")) name = name.substr(0, colon);
  }
  std::string result = lower_case(name);
  std::erase_if(result, [](unsigned char letter) { return letter < 0x80 && std::isalnum(letter) == 0; });
  return result;
}

}  // namespace hiergraph
