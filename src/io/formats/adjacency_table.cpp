// Tables that are an adjacency matrix, or the incidence matrix of a bipartite graph.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/edge_table.h"
#include "dataset/schema/ids.h"
#include "io/formats/formats.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

// Where the entries start. A first row of column names is a row of the table only if they are numbers.
struct MatrixLayout {
  Index first_row = 0, first_column = 0;
};

// A missing value is 0 and a check mark is 1. Returns nullopt for other text.
std::optional<double> parse_entry(std::string_view cell) {
  if (is_gap(cell)) return 0;
  if (const std::optional<double> number = parse_number(cell)) return number;
  const std::string word = lower_case(cell);
  if (word == "false" || word == "true" || word == "x") return word == "false" ? 0 : 1;
  if (!looks_numeric(cell)) return std::nullopt;
  return cell.find_first_of("123456789") == std::string_view::npos ? 0
                                                                   : 0.5;  // stands for any other spelling
}

struct ColumnStatistics {
  double zero_fraction = 0, max = 0;
  bool is_binary = true, has_fractions = false, has_text = false;
};

// Samples evenly spaced rows. Returns nothing if one of the first two columns is mostly text. Other text is
// an invalid entry, which is reported as an invalid weight.
std::vector<ColumnStatistics> sample_columns(const Table& table, MatrixLayout layout) {
  constexpr Index kSampleRows = 2000;
  const Index row_count = table.rows() - layout.first_row, sample_size = std::min(row_count, kSampleRows);
  std::vector<ColumnStatistics> statistics;
  for (const Column& column : std::span(table.columns).subspan(layout.first_column)) {
    ColumnStatistics& result = statistics.emplace_back();
    Index text_count = 0;
    for (Index i = 0; i < sample_size; ++i) {
      const std::optional<double> entry =
          parse_entry(column.cells[layout.first_row + i * row_count / sample_size]);
      text_count += entry ? 0 : 1;
      if (!entry) continue;
      result.zero_fraction += *entry == 0 ? 1 : 0;
      result.max = std::max(result.max, *entry);
      result.is_binary = result.is_binary && (*entry == 0 || *entry == 1);
      result.has_fractions = result.has_fractions || *entry != std::floor(*entry);
    }
    if (statistics.size() <= 2 && 2 * text_count >= sample_size) return {};
    result.has_text = text_count > 0;
    result.zero_fraction /= static_cast<double>(sample_size);
  }
  return statistics;
}

bool has_only_entries(const Table& table, MatrixLayout layout) {
  const std::vector<ColumnStatistics> columns = sample_columns(table, layout);
  return !columns.empty() && std::ranges::none_of(columns, &ColumnStatistics::has_text);
}

std::string get_column_name(const Table& table, MatrixLayout layout, Index column) {
  if (layout.first_row > 0) return std::string(table.columns[column].cells[0]);
  return table.header == Header::kPresent ? table.columns[column].name
                                          : std::to_string(column - layout.first_column);
}

// "e1, e2, e3", or "0, 1, 2".
bool has_numbered_names(const Table& table, MatrixLayout layout) {
  if (layout.first_row == 0 && table.header != Header::kPresent) return false;
  const auto get_stem = [&](Index column) {
    const std::string name = get_column_name(table, layout, column);
    const std::size_t length = name.find_last_not_of("0123456789") + 1;
    return length < name.size() ? std::optional(name.substr(0, length)) : std::nullopt;
  };
  for (Index column = layout.first_column; column < std::ssize(table.columns); ++column) {
    if (!get_stem(column) || get_stem(column) != get_stem(layout.first_column)) return false;
  }
  return true;
}

// Whether the header is that of an array with a row index, as in ",0,1,2", which may well hold edges.
bool has_array_header(const Table& table, MatrixLayout layout) {
  const std::string corner = canonical_name(get_column_name(table, layout, 0));
  return get_column_name(table, layout, 1) == "0" &&
         (corner.empty() || corner == "index" || corner.starts_with("unnamed"));
}

// Whether the column names are ids, as in a pivot table.
bool has_pivot_header(const Table& table, MatrixLayout layout, bool has_text_names) {
  if (layout.first_column == 0 || !has_numbered_names(table, layout) || has_array_header(table, layout))
    return false;
  if (!get_column_name(table, layout, 0).empty() && parse_number(get_column_name(table, layout, 1)))
    return true;
  return table.columns.size() > (has_text_names ? 3 : 6);
}

// Whether two columns would give many self-loops or blank ids and also repeated edges, as counts do.
bool holds_degenerate_edges(const Table& table, MatrixLayout layout) {
  constexpr Index kSampleRows = 2000;
  const Index row_count = table.rows() - layout.first_row, sample_size = std::min(row_count, kSampleRows);
  std::set<std::pair<std::string, std::string>> pairs;
  Index invalid_count = 0;
  for (Index i = 0; i < sample_size; ++i) {
    const Index row = layout.first_row + i * row_count / sample_size;
    const std::string source(table.columns[1].cells[row]), target(table.columns[2].cells[row]);
    if (source == target || source.empty() || target.empty()) {
      ++invalid_count;
    } else {
      pairs.emplace(std::minmax(source, target));
    }
  }
  return invalid_count > 1 && 16 * invalid_count >= sample_size && 3 * std::ssize(pairs) <= 2 * sample_size;
}

// The evidence for a matrix is that the columns which an edge table would read as ids look like all the
// others: binary, sparse or fractional.
bool holds_matrix_entries(const Table& table, MatrixLayout layout) {
  const Index row_count = table.rows() - layout.first_row;
  const std::vector<ColumnStatistics> columns =
      row_count < 2 ? std::vector<ColumnStatistics>() : sample_columns(table, layout);
  const auto column_count = std::ssize(columns);
  if (column_count < 2) return false;
  const bool has_row_names = layout.first_column > 0;
  const bool has_text_names = has_row_names && !looks_numeric(table.columns[0].cells[table.rows() - 1]) &&
                              (column_count > 3 || !has_array_header(table, layout));
  const bool has_text = std::ranges::any_of(columns, &ColumnStatistics::has_text);
  if (column_count == 2) {
    return !has_text && (has_pivot_header(table, layout, has_text_names) ||
                         (has_text_names && holds_degenerate_edges(table, layout)));
  }
  const bool is_small = row_count * column_count < 24;  // so that a few edges can look like a matrix
  if (is_small && has_text && !has_text_names) return false;
  if (std::ranges::all_of(columns, &ColumnStatistics::is_binary)) return row_count + column_count > 5;
  if (has_pivot_header(table, layout, has_text_names)) return true;
  if (column_count < (has_text_names ? 3 : 4)) return false;
  if (std::ranges::all_of(columns, &ColumnStatistics::has_fractions)) return true;
  double zero_fraction = 0, other_max = 0;
  for (Index c = 0; c < column_count; ++c) {
    zero_fraction += columns[c].zero_fraction / static_cast<double>(column_count);
    if (c >= 2) other_max = std::max(other_max, columns[c].max);
  }
  // A frame with a text index may be dense, if its columns have one scale.
  if (has_text_names && column_count > 4 && !has_text && get_column_name(table, layout, 0).empty() &&
      std::ranges::all_of(std::span(columns).first(2), [&](const ColumnStatistics& column) {
        return column.max <= 2 * other_max && other_max <= 10 * column.max;
      }))
    return true;
  const auto is_like_others = [&](const ColumnStatistics& column) {
    return column.zero_fraction >= 0.3 || (column.zero_fraction > 0 && column.max <= 2 * other_max) ||
           (has_text_names && column_count > 4 && column.max <= other_max);
  };
  return zero_fraction >= 0.25 && is_like_others(columns[0]) && is_like_others(columns[1]) &&
         (has_text_names || (!is_small && columns[0].zero_fraction + columns[1].zero_fraction >= 0.5));
}

bool has_distinct_row_names(const Table& table, MatrixLayout layout) {
  Interner names;
  for (Index row = layout.first_row; row < table.rows(); ++row) {
    const std::string_view name = table.columns[0].cells[row];
    if (name.empty() || names.add(name) != row - layout.first_row) return false;
  }
  return true;
}

// A header of numbers is not recognized as one. It counts from 0, or from 1 after the column of row names.
bool starts_with_column_numbers(const Table& table, Index first_column) {
  const double first = parse_number(table.columns[first_column].cells[0]).value_or(-1);
  if (table.header == Header::kPresent || (first_column == 0 && first != 0)) return false;
  double previous = first - 1;
  for (Index c = first_column; c < std::ssize(table.columns); ++c) {
    const std::optional<double> number = parse_number(table.columns[c].cells[0]);
    if (!number || (first_column == 0 ? *number != previous + 1 : *number <= previous)) return false;
    previous = *number;
  }
  return std::ssize(table.columns) - first_column > 2;
}

bool has_empty_diagonal(const Table& table, MatrixLayout layout) {
  for (Index i = 0; i < table.rows() - layout.first_row; ++i) {
    if (parse_entry(table.columns[layout.first_column + i].cells[layout.first_row + i]) != 0.0) return false;
  }
  return true;
}

bool is_square(const Table& table, MatrixLayout layout) {
  return table.rows() - layout.first_row == std::ssize(table.columns) - layout.first_column;
}

Strings get_row_names(const Table& table, MatrixLayout layout) {
  return Strings::generate(table.rows() - layout.first_row, [&](Index index) {
    if (layout.first_column > 0) return std::string(table.columns[0].cells[layout.first_row + index]);
    return is_square(table, layout) ? get_column_name(table, layout, index) : std::to_string(index);
  });
}

Interner get_column_names(const Table& table, MatrixLayout layout) {
  Interner names;
  for (Index c = layout.first_column; c < std::ssize(table.columns); ++c)
    names.add(get_column_name(table, layout, c));
  return names;
}

Index count_shared_names(const Strings& row_names, const Interner& column_names) {
  return std::ranges::count_if(row_names,
                               [&](std::string_view name) { return column_names.find(name) != kNone; });
}

// R rewrites the column names "Jean Valjean" and "101" as "Jean.Valjean" and "X101", and names column 1 "V1".
bool has_r_column_names(const Table& table, MatrixLayout layout) {
  const auto strip_punctuation = [](std::string name) {
    std::erase_if(name, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
    return name;
  };
  for (Index i = 0; i < table.rows() - layout.first_row; ++i) {
    const std::string row_name = strip_punctuation(std::string(table.columns[0].cells[layout.first_row + i]));
    const std::string column_name = strip_punctuation(get_column_name(table, layout, 1 + i));
    if (column_name != row_name && column_name != "X" + row_name && column_name != "V" + row_name)
      return false;
  }
  return true;
}

// Whether row i and column i of a square matrix are one node, although their names differ. A sparse incidence
// matrix can have an empty diagonal by chance, but is not symmetric.
bool matches_by_position(const Table& table, MatrixLayout layout) {
  if (layout.first_column > 0 && has_r_column_names(table, layout)) return true;
  if (!has_empty_diagonal(table, layout)) return false;
  if (table.header != Header::kPresent && layout.first_row == 0) return true;
  double probability = 1;
  for (const ColumnStatistics& column : sample_columns(table, layout)) probability *= column.zero_fraction;
  if (probability < 0.05) return true;
  const auto get_entry = [&](Index i, Index j) {
    return parse_entry(table.columns[layout.first_column + j].cells[layout.first_row + i]);
  };
  for (Index i = 0; i < table.rows() - layout.first_row; ++i) {
    for (Index j = 0; j < i; ++j) {
      if (get_entry(i, j) != get_entry(j, i)) return false;
    }
  }
  return true;
}

// A pivot table can end with a row and a column of totals, both of which pandas names "All".
void check_for_totals(const Table& table, std::string_view last_row, std::string_view last_column) {
  for (const std::string_view name : {last_row, last_column}) {
    if (is_totals_caption(name) || (last_row == "All" && last_column == "All"))
      refuse("{}: the last row or column of the matrix, {}, looks like totals; remove it", table.name,
             quote(name));
  }
}

// Two adjacent names such as "from_account" and "to_account" are endpoints. So are "node1" and "node2",
// unless "node3" follows, but not "e1" and "e2".
bool has_endpoint_names(std::span<const std::string> names) {
  const auto is_enumerated = [&](std::size_t i) {
    return i + 1 < names.size() && !names[i].empty() && names[i].size() == names[i + 1].size() &&
           names[i + 1].starts_with(std::string_view(names[i]).substr(0, names[i].size() - 1));
  };
  for (std::size_t i = 0; i + 1 < names.size(); ++i) {
    const bool is_series = is_enumerated(i) && (is_enumerated(i + 1) || (i > 0 && is_enumerated(i - 1)) ||
                                                i > 1 || !is_id_name(classify_name(names[i])));
    if (!is_series && name_one_kind(names[i], names[i + 1])) return true;
  }
  return names_an_edge_table(names);
}

std::optional<MatrixLayout> find_matrix(const Table& table) {
  const Index column_count = std::ssize(table.columns);
  if (column_count < 3 || table.rows() < 2) return std::nullopt;
  const bool has_header = table.header == Header::kPresent;
  const MatrixLayout named{0, 1};
  if (has_header && is_square(table, named) && has_distinct_row_names(table, named) &&
      (count_shared_names(get_row_names(table, named), get_column_names(table, named)) == table.rows() ||
       (table.rows() > 3 && has_r_column_names(table, named) && has_only_entries(table, named))))
    return named;
  const std::vector<std::string> names = table.get_column_names();
  if (has_header && (has_endpoint_names(names) || table.find(kWeightNames) != nullptr)) return std::nullopt;

  const bool has_text_corner = !parse_entry(table.columns[0].cells[0]);
  if (has_header || has_text_corner) {
    for (const Index first_row : {1, 0}) {
      const MatrixLayout layout{first_row, 1};
      if (first_row == 1 && !starts_with_column_numbers(table, 1)) continue;
      if (has_header && !names[0].empty() && !has_text_corner &&
          (has_numbered_names(table, {}) || sample_columns(table, {}).empty() ||
           sample_columns(table, {})[0].has_fractions || table.rows() < 3))
        continue;  // the first column holds entries
      if (holds_matrix_entries(table, layout) && has_distinct_row_names(table, layout)) return layout;
    }
    if (has_text_corner || names[0].empty()) return std::nullopt;
  }
  for (const Index first_row : {1, 0}) {
    const MatrixLayout layout{first_row, 0};
    if (first_row == 1 && (!starts_with_column_numbers(table, 0) || is_square(table, {}))) continue;
    // A short list of edges with weights and times can be square too.
    const bool is_adjacency = is_square(table, layout) &&
                              (column_count > 5 || (column_count > 3 && has_empty_diagonal(table, layout)));
    if (is_adjacency ? has_only_entries(table, layout) : holds_matrix_entries(table, layout)) return layout;
  }
  return std::nullopt;
}

}  // namespace

std::optional<RawData> read_adjacency_table(const Table& table, const ReadConfig& config,
                                            Reporter& reporter) {
  if (config.source.given() || config.target.given() ||
      (table.header == Header::kPresent && table.find(*config.time) != nullptr))
    return std::nullopt;
  const std::optional<MatrixLayout> layout = find_matrix(table);
  if (!layout) return std::nullopt;
  const Strings row_names = get_row_names(table, *layout);
  Interner column_names = get_column_names(table, *layout);
  if (column_names.size() != std::ssize(table.columns) - layout->first_column) return std::nullopt;
  check_for_totals(table, row_names[row_names.size() - 1], column_names.strings()[column_names.size() - 1]);
  const bool has_column_names = table.header == Header::kPresent || layout->first_row > 0;
  const bool has_equal_names =
      is_square(table, *layout) && count_shared_names(row_names, column_names) == row_names.size();
  const bool is_positional = is_square(table, *layout) && !has_equal_names && *config.sides != 2 &&
                             matches_by_position(table, *layout);
  const bool has_node_table_names =
      table.header == Header::kPresent &&
      (table.find(kIdNames) == table.columns.data() || table.find(kLabelNames) != nullptr);
  if (has_node_table_names && !has_equal_names && !is_positional && *config.sides != 2) {
    if (table.columns.size() == 3) return std::nullopt;
    refuse(
        "{} looks like a table of nodes, which goes after --nodes. Pass --sides 2 if it is an incidence "
        "matrix, or --source and --target if it is an edge table",
        table.name);
  }
  if (is_positional) column_names = Interner(row_names);

  // Numbers that both axes use are the same nodes only in a square matrix.
  const bool is_unipartite =
      has_equal_names || is_positional ||
      (has_column_names && !looks_numeric(row_names[0]) && count_shared_names(row_names, column_names) > 0);
  RawData raw{.edges = {table.name, {{"source"}, {"target"}, {"weight"}}, Header::kPresent, table.delimiter},
              .sides = config.sides.given() ? *config.sides
                       : is_unipartite      ? 1
                                            : 2};
  if (!has_equal_names || !has_column_names || layout->first_column == 0) {
    reporter.notice(
        "{}: the {} x {} entries are read as an {}; --source and --target read them as an edge table",
        table.name, row_names.size(), column_names.size(),
        raw.sides == 2  ? "incidence matrix, whose rows and columns are two kinds of node"
        : is_positional ? "adjacency matrix, whose columns are matched to its rows by position"
                        : "adjacency matrix");
  }
  for (Index i = 0; i < row_names.size(); ++i) {
    for (NodeId j = 0; j < column_names.size(); ++j) {
      const std::string_view cell = table.columns[layout->first_column + j].cells[layout->first_row + i];
      const std::optional<double> entry = parse_entry(cell);
      if (entry == 0.0) continue;
      raw.edges.add_row(
          table.line(layout->first_row + i),
          {row_names[i], column_names.strings()[j], entry == 1.0 && !parse_number(cell) ? "1" : cell});
    }
  }
  raw.nodes = list_matrix_nodes(table.name, row_names, column_names.strings(), raw.sides);
  return raw;
}

Table list_matrix_nodes(const std::string& name, const Strings& row_names, const Strings& column_names,
                        int sides) {
  if (sides == 1) {
    Interner ids(row_names);
    ids.add_all(column_names);
    return {name, {{"id", Cells(ids.take_strings())}}};
  }
  Table nodes{name, {{"id", Cells(Strings::joined({row_names, column_names}))}, {"side"}}};
  for (Index row = 0; row < nodes.rows(); ++row)
    nodes.columns[1].cells.push_back(row < row_names.size() ? "source" : "target");
  return nodes;
}

}  // namespace hiergraph
