#include "io/loading/table_parts.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/interner.h"
#include "io/file_names.h"
#include "io/records.h"
#include "io/table_rows.h"
#include "table/concatenation.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

namespace fs = std::filesystem;

// For each column name, in order of first occurrence, its column in each table or nullptr.
using ColumnMatches = std::vector<std::vector<const Column*>>;

ColumnMatches match_columns(const std::vector<Table>& tables) {
  ColumnMatches matches;
  std::map<std::string, std::size_t> indices;
  for (std::size_t t = 0; t < tables.size(); ++t) {
    for (const Column& column : tables[t].columns) {
      std::string key = lower_case(column.name);
      while (indices.contains(key) && matches[indices[key]][t] != nullptr) key += '\n' + column.name;
      if (indices.try_emplace(key, matches.size()).second) matches.emplace_back(tables.size());
      matches[indices[key]][t] = &column;
    }
    if (std::ssize(matches) > kMaxColumns)
      refuse("{} brings the column count above the limit of {}", tables[t].name, with_commas(kMaxColumns));
  }
  return matches;
}

// `output_rows[t][row]` is the row of the result that receives `row` of `tables[t]`.
Column merge_column(const std::vector<Table>& tables, std::span<const Column* const> columns,
                    const std::vector<std::vector<NodeId>>& output_rows, Index row_count) {
  Column merged{(*std::ranges::find_if(columns, std::identity()))->name};
  std::vector<std::string_view> values(row_count);
  for (std::size_t t = 0; t < tables.size(); ++t) {
    if (columns[t] == nullptr) continue;
    merged.declared_text = merged.declared_text || columns[t]->declared_text;
    for (Index row = 0; row < tables[t].rows(); ++row) {
      const std::string_view cell = columns[t]->cells[row];
      std::string_view& value = values[output_rows[t][row]];
      if (is_surely_gap(value) && !cell.empty()) value = cell;
      if (value != cell && !is_surely_gap(cell)) {
        refuse(
            "{}: the value is {}, but an earlier table has {} for the same id; correct one, or rename the "
            "column",
            tables[t].where(row, *columns[t]), quote(cell), quote(value));
      }
    }
  }
  for (const std::string_view value : values) merged.cells.push_back(value);
  return merged;
}

// Whether `column` came through Arrow, and would be slower to use as plain text.
bool is_typed_column(const Column* column) {
  return column != nullptr && (column->cells.get_typed_values() != nullptr ||
                               (column->cells.dictionary() != nullptr && !column->cells.holds_numbers()));
}

Column concatenate_column(const std::vector<Table>& tables, std::span<const Column* const> columns) {
  Column merged{(*std::ranges::find_if(columns, std::identity()))->name};
  std::vector<Cells> pieces;
  for (std::size_t t = 0; t < tables.size(); ++t) {
    merged.declared_text = merged.declared_text || (columns[t] != nullptr && columns[t]->declared_text);
    pieces.push_back(columns[t] != nullptr ? columns[t]->cells
                                           : Cells(std::vector<double>(tables[t].rows(), NAN)));
  }
  merged.cells = concatenate_cells(std::move(pieces));
  return merged;
}

// New output rows must be numbered in order of first occurrence.
Table merge_tables(const std::vector<Table>& tables, const std::vector<std::vector<NodeId>>& output_rows,
                   SourceMap& source_map) {
  Table merged{.header = tables[0].header, .delimiter = tables[0].delimiter};
  std::vector<SourceMap::Source> sources;
  Index row_count = 0, input_row_count = 0, line_offset = 0;
  for (std::size_t t = 0; t < tables.size(); ++t) {
    const Table& table = tables[t];
    if ((table.header == Header::kPresent) != (merged.header == Header::kPresent) ||
        (table.header != Header::kPresent && table.columns.size() != tables[0].columns.size())) {
      refuse("the columns of {} cannot be matched with those of {}; give both files a header", table.name,
             tables[0].name);
    }
    sources.push_back({table.name, line_offset});
    for (Index row = 0; row < table.rows(); ++row) {
      if (output_rows[t][row] != row_count) continue;
      merged.set_line(row_count++, line_offset + table.line(row));
    }
    input_row_count += table.rows();
    line_offset += table.rows() > 0 ? table.line(table.rows() - 1) : 1;
  }
  for (const std::vector<const Column*>& columns : match_columns(tables)) {
    merged.columns.push_back(row_count == input_row_count && std::ranges::any_of(columns, is_typed_column)
                                 ? concatenate_column(tables, columns)
                                 : merge_column(tables, columns, output_rows, row_count));
  }
  merged.name = source_map.add_table(std::move(sources));
  return merged;
}

// Whether all parts start with the same fields, in several orders, and none of those occurs in a later row.
bool have_permuted_headers(std::span<const TableLayout> layouts, const std::vector<std::string>& names) {
  bool is_permuted = false, has_rows = false;
  for (const TableLayout& layout : layouts) {
    if (layout.first_row.empty()) continue;
    if (!std::ranges::is_permutation(layout.first_row, names)) return false;
    is_permuted = is_permuted || layout.first_row != names;
  }
  if (!is_permuted) return false;
  const std::set<std::string_view> name_set(names.begin(), names.end());
  for (const TableLayout& layout : layouts) {
    for (RecordReader reader(layout.rest, layout.delimiter); reader.next(); has_rows = true) {
      if (std::ranges::any_of(reader.fields(),
                              [&](std::string_view field) { return name_set.contains(field); }))
        return false;
    }
  }
  return has_rows;
}

std::string decode_percent_escapes(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char code = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(&text[i + 1], &text[i + 1] + 2, code, 16).ptr == &text[i + 1] + 2;
    decoded += is_escape ? static_cast<char>(code) : text[i];
    i += is_escape ? 2 : 0;
  }
  return find_invalid_utf8(decoded) == std::string::npos ? decoded : quote(text);
}

}  // namespace

std::string SourceMap::add_table(std::vector<Source> sources) {
  const std::string name = sources.size() == 1   ? sources[0].name
                           : sources.size() == 2 ? sources[0].name + " + " + sources[1].name
                                                 : sources[0].name + " + ... + " + sources.back().name;
  if (sources.size() > 1) sources_.emplace_back(name, std::move(sources));
  return name;
}

std::string SourceMap::translate_message(std::string message) const {
  // A table that combines combined tables was added after them, and is translated first.
  for (const auto& [name, sources] : std::views::reverse(sources_)) {
    const std::size_t begin = message.find(name + ", line");
    if (begin == std::string::npos) continue;
    std::string_view rest = std::string_view(message).substr(begin + name.size());
    std::string locations;
    for (const std::string_view prefix : {", line ", ", lines ", " and "}) {
      if (!rest.starts_with(prefix)) continue;
      Index line = 0;
      const auto [end, error] = std::from_chars(rest.begin() + prefix.size(), rest.end(), line);
      if (error != std::errc() || line < 1) break;
      const Source& source = *std::prev(std::ranges::lower_bound(sources, line, {}, &Source::line_offset));
      locations += fmt::format("{}{}, line {}", locations.empty() ? "" : ", and ", source.name,
                               line - source.line_offset);
      rest = {end, rest.end()};
    }
    if (!locations.empty()) message = fmt::format("{}{}{}", message.substr(0, begin), locations, rest);
  }
  return message;
}

std::optional<File> concatenate_parts(std::vector<File>& parts, TableHints& hints, SourceMap& source_map) {
  std::vector<TableLayout> layouts;
  std::optional<TableLayout> first;
  TableHints later_hints = hints;
  later_hints.has_header = hints.has_header == false ? hints.has_header : std::nullopt;
  std::vector<bool> repeats_header;
  std::size_t total_size = 0;
  for (const File& part : parts) {
    const TableLayout& layout =
        layouts.emplace_back(infer_layout(part.name, part.bytes, first ? later_hints : hints));
    total_size += part.bytes.size() + 1;
    repeats_header.push_back(first && first->header != Header::kAbsent &&
                             layout.first_row == first->first_row);
    if (layout.first_row.empty() || repeats_header.back()) continue;
    if (!first) first = layout;
    const bool is_reordered = layout.first_row.size() > 1 && first->header == Header::kPresent &&
                              std::ranges::is_permutation(layout.first_row, first->first_row);
    if (layout.first_row != first->first_row && (layout.header == Header::kPresent || is_reordered))
      return std::nullopt;
    if (layout.delimiter != first->delimiter && layout.first_row.size() > 1 &&
        !layout.rest.contains(first->delimiter) && !layout.rest.empty())
      return std::nullopt;
  }
  if (first && first->header == Header::kUnsure && have_permuted_headers(layouts, first->first_row)) {
    hints.has_header = true;
    return std::nullopt;
  }
  // A first row that could be an edge is a header only if every part starts with it.
  if (first && first->header == Header::kUnsure && std::ranges::contains(repeats_header, true)) {
    if (std::ranges::all_of(layouts, [&](const TableLayout& layout) {
          return layout.first_row.empty() || layout.first_row == first->first_row;
        })) {
      hints.has_header = true;
    } else {
      repeats_header.assign(parts.size(), false);
    }
  }

  if (first && (first->header == Header::kPresent || hints.has_header == true) &&
      is_hive_partition(parts[0].name))
    return std::nullopt;

  File combined;
  reserve_large(combined.bytes, total_size);
  std::vector<SourceMap::Source> sources;
  Index line_offset = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string_view text = parts[i].bytes, body = repeats_header[i] ? layouts[i].rest : text;
    const std::size_t begin = combined.bytes.size();
    combined.bytes.append(count_lines(text.substr(0, text.size() - body.size())), '\n').append(body);
    if (!text.empty() && !text.ends_with('\n')) combined.bytes += '\n';
    sources.push_back({parts[i].name, line_offset});
    line_offset += count_lines(std::string_view(combined.bytes).substr(begin));
    std::string().swap(parts[i].bytes);
  }
  combined.name = source_map.add_table(std::move(sources));
  return combined;
}

void add_partition_columns(Table& table) {
  if (table.header != Header::kPresent) return;
  for (fs::path path = table.name; is_hive_partition(path); path = path.parent_path()) {
    const std::string directory = path.parent_path().filename().string();
    const std::size_t separator = directory.find('=');
    const std::string name = decode_percent_escapes(directory.substr(0, separator));
    if (table.find(name) != nullptr) continue;
    const std::string value = decode_percent_escapes(directory.substr(separator + 1));
    const bool is_missing = value == "__HIVE_DEFAULT_PARTITION__";
    table.columns.push_back(
        {name, Cells::generate(table.rows(), [&](Index) { return is_missing ? "" : value; })});
  }
}

Table concatenate_tables(const std::vector<Table>& tables, SourceMap& source_map) {
  std::vector<std::vector<NodeId>> output_rows;
  Index row_count = 0;
  for (const Table& table : tables) {
    if (row_count + table.rows() > INT32_MAX)
      refuse("{} brings the row count above the limit of {}", table.name, with_commas(INT32_MAX));
    std::ranges::iota(output_rows.emplace_back(table.rows()), static_cast<NodeId>(row_count));
    row_count += table.rows();
  }
  return merge_tables(tables, output_rows, source_map);
}

Table join_tables(const std::vector<Table>& tables, std::span<const std::string> key_names,
                  SourceMap& source_map) {
  Interner keys;
  std::vector<std::vector<NodeId>> output_rows;
  for (const Table& table : tables) {
    std::vector<const Column*> key_columns;
    for (const std::string& name : key_names) key_columns.push_back(table.find(name));
    std::vector<NodeId>& rows = output_rows.emplace_back();
    std::vector<NodeId> input_rows(keys.size() + table.rows(), kNone);
    for (NodeId row = 0; row < table.rows(); ++row) {
      std::string key;
      for (const Column* column : key_columns) (key += column->cells[row]) += '\0';
      rows.push_back(keys.add(key));
      if (const NodeId earlier = std::exchange(input_rows[rows.back()], row); earlier != kNone) {
        refuse("{}, lines {} and {}: duplicate id {}; keep one row for each", table.name, table.line(earlier),
               table.line(row), quote(key_columns[0]->cells[row]));
      }
    }
  }
  return merge_tables(tables, output_rows, source_map);
}

}  // namespace hiergraph
