#include "dataset/schema/vector_columns.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "table/numbers.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

constexpr std::size_t kMaxVectorLength = 100'000;
constexpr Index kMaxBlankCells = 10'000'000;

bool is_bracketed(std::string_view cell) {
  return cell.size() >= 2 &&
         ((cell.starts_with('[') && cell.ends_with(']')) || (cell.starts_with('(') && cell.ends_with(')')) ||
          (cell.starts_with('{') && cell.ends_with('}')));
}

// Returns no elements unless all are numbers.
std::vector<std::string_view> split_vector(std::string_view cell) {
  constexpr std::string_view kSeparators = ",;| \t\r\n";
  if (is_bracketed(cell)) cell = cell.substr(1, cell.size() - 2);
  std::vector<std::string_view> elements;
  for (std::size_t begin = 0, end = 0;
       (begin = cell.find_first_not_of(kSeparators, end)) != std::string_view::npos;) {
    // Two commas in a row would shift the later elements.
    if (std::ranges::count(cell.substr(end, begin - end), ',') > 1) return {};
    end = std::min(cell.find_first_of(kSeparators, begin), cell.size());
    if (!parse_number(elements.emplace_back(cell.substr(begin, end - begin)))) return {};
  }
  return elements;
}

bool is_vector_name(std::string_view column_name) {
  const std::string name = canonical_name(column_name);
  if (name.ends_with("ids")) return false;
  return name.contains("feat") || name.contains("vec") || name.contains("embed") || name.starts_with("emb") ||
         name.ends_with("emb");
}

bool has_repeated_element(std::span<const std::string_view> elements) {
  std::vector<std::string_view> sorted(std::from_range, elements);
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) != sorted.end();
}

// What tells vectors from numbers with separators ("1,200"), lists of ids ("3;17") and codes ("555 0100").
struct VectorEvidence {
  std::map<std::size_t, Index> length_counts;
  Index cell_count = 0, with_repeats_count = 0;  // counts repeat within a cell, unlike the ids of a list
  bool has_decimals = false, has_negatives = false, has_leading_zeros = false;
  bool are_all_bracketed = true, are_all_numbers = true, are_all_binary = true;

  void add_cell(std::string_view cell, std::span<const std::string_view> elements) {
    ++length_counts[elements.size()];
    ++cell_count;
    are_all_bracketed = are_all_bracketed && is_bracketed(cell) && (elements.size() > 1 || cell[0] == '[');
    are_all_numbers = are_all_numbers && looks_numeric(cell);
    has_negatives = has_negatives || cell.contains('-');
    for (const std::string_view element : elements) {
      has_decimals = has_decimals || element.contains('.');
      are_all_binary = are_all_binary && (element == "0" || element == "1");
      has_leading_zeros = has_leading_zeros || (element.size() > 1 && element[0] == '0' && element[1] != '.');
    }
    if (!has_decimals && has_repeated_element(elements)) ++with_repeats_count;
  }

  bool indicates_vectors(std::size_t length, std::string_view column_name) const {
    if (length > kMaxVectorLength || are_all_numbers) return false;
    if (!are_all_bracketed && (length < 2 || has_leading_zeros)) return false;
    if (has_decimals || is_vector_name(column_name)) return true;
    return (are_all_bracketed || length >= 3) &&
           (has_negatives || are_all_binary || 4 * with_repeats_count >= cell_count);
  }
};

}  // namespace

std::vector<Column> expand_vector_column(const Table& table, const Column& column) {
  std::vector<Column> columns;
  for (Cells& element : split_vectors(column.cells))
    columns.push_back({fmt::format("{}[{}]", column.name, columns.size()), std::move(element)});
  if (!columns.empty()) return columns;
  const auto has_separator = [](std::string_view cell) {
    return cell.find_first_of(",;| [") != std::string_view::npos;
  };
  if (column.cells.holds_numbers() || std::ranges::none_of(column.cells, has_separator)) return {};
  VectorEvidence evidence;
  for (const std::string_view cell : column.cells) {
    if (is_gap(cell) || cell == "[]") continue;
    const std::vector<std::string_view> elements = split_vector(cell);
    if (elements.empty()) return {};
    evidence.add_cell(cell, elements);
  }
  const Index row_count = column.cells.size(), filled_count = evidence.cell_count;
  if (filled_count == 0) return {};
  const auto [length, count] =
      *std::ranges::max_element(evidence.length_counts, {}, [](const auto& entry) { return entry.second; });
  const bool is_ragged = count < filled_count && (!evidence.has_decimals || 10 * count < 9 * filled_count);
  // Each missing vector becomes `length` blank cells, which the file's size does not bound.
  const auto blank_count = static_cast<Index>(length) * (row_count - count);
  const bool is_too_sparse = blank_count > kMaxBlankCells && row_count > 20 * count;
  if (is_ragged || is_too_sparse || !evidence.indicates_vectors(length, column.name)) return {};

  columns.reserve(length);
  for (std::size_t i = 0; i < length; ++i) columns.push_back({fmt::format("{}[{}]", column.name, i)});
  for (Index row = 0; row < row_count; ++row) {
    const std::vector<std::string_view> elements =
        split_vector(is_gap(column.cells[row]) ? "" : column.cells[row]);
    if (!elements.empty() && elements.size() != length) {
      refuse("{}: the vector has {}, but the others have {}; correct it, or pass --ignore {}",
             table.where(row, column), counted(std::ssize(elements), "element"), length, quote(column.name));
    }
    for (std::size_t i = 0; i < length; ++i) {
      std::string element(elements.empty() ? "" : elements[i]);
      // Between semicolons, NumberColumn would find "1.200" ambiguous.
      if (table.delimiter == ';') std::ranges::replace(element, '.', ',');
      columns[i].cells.push_back(element);
    }
  }
  return columns;
}

}  // namespace hiergraph
