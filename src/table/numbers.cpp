#include "table/numbers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

// Takes `sign` off either end.
bool strip(std::string& text, std::string_view sign) {
  if (!text.starts_with(sign) && !text.ends_with(sign)) return false;
  const std::size_t start = text.starts_with(sign) ? sign.size() : 0;
  text = std::string(trim(std::string_view(text).substr(start, text.size() - sign.size())));
  return true;
}

std::optional<double> parse_spelling(std::string_view cell, char decimal_mark) {
  if (decimal_mark == '.') {
    if (const std::optional<double> plain = parse_number(cell)) return plain;
  }
  if (cell.size() > 64 || cell.find_first_of("0123456789") == std::string_view::npos) return std::nullopt;
  std::string text(cell);
  replace_all(text, "\u2212", "-");
  double factor = 1;
  if (text.starts_with('(') && text.ends_with(')')) text = "-" + text.substr(1, text.size() - 2);
  if (text.starts_with('-')) {
    text.erase(0, 1);
    factor = -1;
  }
  if (strip(text, "%")) factor /= 100;
  for (const std::string_view currency : {"$", "\u20AC", "\u00A3", "\u00A5"}) strip(text, currency);

  // Group marks stand before each three digits of the whole part, and nowhere else.
  const std::string group_mark(1, decimal_mark == '.' ? ',' : '.');
  for (const std::string_view mark : {" ", "\u00A0", "\u202F", "'"}) replace_all(text, mark, group_mark);
  std::size_t end = std::min(text.find(decimal_mark), text.size());
  while (end > 4 && text[end - 4] == group_mark[0] && text[0] != '0') text.erase(end -= 4, 1);
  if (text.contains(group_mark)) return std::nullopt;
  std::ranges::replace(text, decimal_mark, '.');
  const std::optional<double> value = parse_number(text);
  return value ? std::optional(*value * factor) : std::nullopt;
}

}  // namespace

bool is_gap(std::string_view cell) {
  constexpr auto kGaps =
      std::to_array<std::string_view>({"", "na", "n/a", "#n/a", "n.a.", "nan", "-nan", "<na>", "null", "none",
                                       "nil", "\\n", "-", "--", "?", ".", "\u2014", "\u2013"});
  return cell.size() <= 4 && std::ranges::contains(kGaps, lower_case(cell));
}

bool is_surely_gap(std::string_view cell) {
  constexpr auto kGaps = std::to_array<std::string_view>({"", "nan", "n/a", "#n/a", "<na>", "null", "\\n"});
  return cell.size() <= 4 && std::ranges::contains(kGaps, lower_case(cell));
}

std::string_view without_zero_fraction(std::string_view cell) {
  const bool whole = cell.size() > 2 && (cell.ends_with(".0") || cell.ends_with(",0")) &&
                     cell.find_first_not_of("-0123456789") == cell.size() - 2;
  return whole ? cell.substr(0, cell.size() - 2) : cell;
}

std::optional<bool> parse_flag(std::string_view cell) {
  if (cell.size() > 5) return std::nullopt;
  const std::string word = lower_case(without_zero_fraction(cell));
  if (word == "1" || word == "true" || word == "yes" || word == "t" || word == "y") return true;
  if (word == "0" || word == "false" || word == "no" || word == "f" || word == "n") return false;
  return std::nullopt;
}

bool holds_flags(const Cells& cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) { return parse_flag(cell) || is_gap(cell); });
}

bool looks_numeric(std::string_view cell) { return parse_spelling(cell, '.') || parse_spelling(cell, ','); }

Matrix matrix_of(const Table& table) {
  Matrix matrix(table.rows(), std::ssize(table.columns));
  for (Index c = 0; c < matrix.columns(); ++c) {
    const NumberColumn numbers(table, table.columns[c]);
    for (Index row = 0; row < matrix.rows(); ++row) {
      matrix[row][c] = static_cast<float>(numbers.values[row]);
      if (!std::isfinite(matrix[row][c]))
        refuse("{}: {} is not a finite number; correct it", table.where(row, table.columns[c]),
               quote(table.columns[c].cells[row]));
    }
  }
  return matrix;
}

NumberColumn::NumberColumn(const Table& table, const Column& column, bool prefers_commas)
    : NumberColumn(column.cells, table.delimiter,
                   fmt::format("{}, column {}", table.name, quote(column.name)), prefers_commas) {}

NumberColumn::NumberColumn(const Cells& cells, char delimiter, const std::string& where,
                           bool prefers_commas) {
  if (cells.holds_numbers()) {
    values = cells.to_numbers();
    numbers = std::ranges::count_if(values, [](double value) { return !std::isnan(value); });
    return;
  }
  if (const TypedValues* typed = cells.get_typed_values(); typed != nullptr && typed->holds_times()) {
    values = typed->to_doubles();
    for (Index row = cells.size() - 1; row >= 0; --row) {
      if (std::isnan(std::exchange(values[row], NAN))) continue;
      ++words;
      first_word = row;
    }
    return;
  }
  const auto read = [&](char decimal_mark) {
    values.assign(cells.size(), NAN);
    decimal_commas = decimal_mark == ',';
    numbers = words = 0;
    for (Index row = cells.size() - 1; row >= 0; --row) {
      const std::optional<double> value = parse_spelling(cells[row], decimal_mark);
      if (value && std::abs(*value) < kMaxMagnitude) {
        values[row] = *value;
        ++numbers;
      } else if (!is_gap(cells[row])) {
        one_word = words == 0 || (one_word && cells[row] == cells[first_word]);
        ++words;
        first_word = row;
      }
    }
  };
  read('.');
  // With semicolons, the comma is the usual decimal mark, and 1.200 may be over a thousand.
  const std::string_view doubtful = delimiter == ';' ? ",." : ",";
  Index marked = 0;
  while (marked < cells.size() && cells[marked].find_first_of(doubtful) == std::string_view::npos) ++marked;
  if (marked == cells.size()) return;

  const Index words_with_points = words;
  read(',');
  const bool has_comma = cells[marked].find(',') != std::string_view::npos;
  if (prefers_commas && has_comma && words == words_with_points) return;
  const bool usual = has_comma && (delimiter == ',' || delimiter == ';');
  if (words == words_with_points && !usual && !std::isnan(values[marked])) {
    refuse(
        "{}: {} could have a decimal {} or a thousands mark; write the numbers without thousands marks, or "
        "with other than three decimals",
        where, quote(cells[marked]), has_comma ? "comma" : "point");
  }
  if (words > words_with_points || (words == words_with_points && delimiter != ';')) read('.');
}

}  // namespace hiergraph
