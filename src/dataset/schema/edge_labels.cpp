#include "dataset/schema/edge_labels.h"

#include <algorithm>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_options.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/split_columns.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

std::optional<bool> parse_pair_label(std::string_view cell) {
  if (const std::optional<bool> flag = parse_flag(cell)) return flag;
  const std::string word = lower_case(cell);
  if (word == "pos" || word == "positive") return true;
  if (word == "neg" || word == "negative") return false;
  return std::nullopt;
}

// Returns an empty vector unless every cell is true, false or missing.
std::vector<char> find_false_rows(const Column& column) {
  std::vector<char> is_false;
  for (const std::string_view cell : column.cells) {
    const std::optional<bool> value = parse_pair_label(cell);
    if (!value && !is_gap(cell)) return {};
    is_false.push_back(static_cast<char>(value == false));
  }
  return is_false;
}

// Returns whether `column`, which may be null, has a value other than 0 in a row that `is_false` marks.
bool is_filled_in_false_rows(const Column* column, std::span<const char> is_false) {
  for (Index row = 0; column != nullptr && row < std::ssize(is_false); ++row) {
    if (is_false[row] != 0 && !is_gap(column->cells[row]) && parse_number(column->cells[row]) != 0.0)
      return true;
  }
  return false;
}

// Returns whether `column` is a row index or a split, which a sampled non-edge has too.
bool is_index_or_split(const Column& column) {
  const std::string name = canonical_name(column.name);
  return name.empty() || name.starts_with("unnamed") || name == "id" || name == "index" || name == "idx" ||
         name == "pairid" || name == "fold" || name.contains("split") || name.ends_with("mask") ||
         holds_split_names(column);
}

// What the rows labelled 0 have besides their endpoints. A sampled non-edge has no attributes.
struct FalseRowAttributes {
  bool has_any = false, has_time_or_amount = false;
};

FalseRowAttributes find_false_row_attributes(const EdgeColumns& columns, const Column& label,
                                             std::span<const char> is_false) {
  if (is_filled_in_false_rows(columns.time, is_false) || is_filled_in_false_rows(columns.weight, is_false))
    return {true, true};
  FalseRowAttributes attributes;
  for (const Column* column : columns.unused) {
    if (column == &label || is_index_or_split(*column) || !is_filled_in_false_rows(column, is_false))
      continue;
    const NameClass name = classify_name(column->name);
    if (name == NameClass::kTime || name == NameClass::kAmount) return {true, true};
    attributes.has_any = true;
  }
  return attributes;
}

[[noreturn]] void throw_ambiguous_flag_error(const Table& table, const Column& column, Index false_count) {
  refuse(
      "{0}: the column {1} is 0, false or negative in {2} of {3}, which could be non-edges or one class of "
      "edges. If they are edges, pass --ignore {1}; if not, rename the column to 'edge' or pass --weight {1} "
      "--min-weight 1",
      table.name, quote(column.name), with_commas(false_count), counted(table.rows(), "row"));
}

// Decides for a column with a name such as "label", which has 0 in `false_count` rows.
bool labels_non_edges(const Table& table, const EdgeColumns& columns, const Column& column,
                      std::span<const char> is_false, Index false_count, Reporter& reporter) {
  const Index true_count = table.rows() - false_count;
  if (true_count == 0 || columns.graph != nullptr) return false;
  const FalseRowAttributes attributes = find_false_row_attributes(columns, column, is_false);
  // Every row of DGL's CSV layout is an edge.
  const bool is_dgl_layout = columns.source->name == "src_id" && columns.target->name == "dst_id" &&
                             std::ranges::any_of(columns.unused, [](const Column* other) {
                               return other->name == "feat" || other->name == "train_mask";
                             });
  if (is_dgl_layout || (attributes.has_time_or_amount && 10 * true_count < table.rows())) {
    reporter.notice(
        "{}: the column {} is read as a class of edges; if its rows of 0 are non-edges, pass "
        "--weight {} --min-weight 1",
        table.name, quote(column.name), quote(column.name));
    return false;
  }
  if (!attributes.has_any && 25 * true_count >= table.rows()) return true;
  throw_ambiguous_flag_error(table, column, false_count);
}

// Returns whether a 0 in the column `name` marks a non-edge among rows that are added to `graph`. It does if
// it did in `graph`, or if the column has a usual name and no edge of `graph` has another value than 1.
bool is_added_edge_indicator(const std::string& name, std::optional<ColumnRole> role, const Dataset& graph) {
  if (role == ColumnRole::kEdgeIndicator) return true;
  const bool is_explicit = std::ranges::contains(kEdgeIndicatorNames, canonical_name(name));
  if (!is_explicit && !std::ranges::contains(kPairLabelNames, canonical_name(name))) return false;
  if (!role || role == ColumnRole::kUnused) return !role || is_explicit;
  if (!graph.records.rows) return false;
  const auto is_true_or_missing = [](std::string_view cell) {
    return parse_pair_label(cell).value_or(is_gap(cell));
  };
  if (role == ColumnRole::kLabel)
    return std::ranges::all_of(graph.records.rows->labels.of_node, is_true_or_missing);
  const Column* feature = graph.records.rows->features.table.find(name);
  return feature != nullptr && std::ranges::all_of(feature->cells, is_true_or_missing);
}

}  // namespace

std::vector<char> find_negative_signs(const Column& column) {
  std::vector<char> is_negative;
  bool has_positive = false;
  for (const std::string_view text : column.cells) {
    const std::string cell = lower_case(without_zero_fraction(text));
    const bool is_positive = cell == "1" || cell == "+1" || cell == "+" || cell == "positive";
    is_negative.push_back(static_cast<char>(cell == "-1" || cell == "-" || cell == "negative"));
    if (!is_positive && is_negative.back() == 0 && cell != "0" && !is_gap(cell)) return {};
    has_positive = has_positive || is_positive;
  }
  return has_positive && std::ranges::contains(is_negative, 1) ? is_negative : std::vector<char>();
}

NonEdgeRows find_non_edge_rows(const Table& table, const EdgeColumns& columns, Reporter& reporter) {
  for (const bool is_explicit : {true, false}) {
    for (const Column* column : columns.unused) {
      const std::string name = canonical_name(column->name);
      if (is_explicit ? !std::ranges::contains(kEdgeIndicatorNames, name)
                      : !std::ranges::contains(kPairLabelNames, name))
        continue;
      std::vector<char> is_false = find_false_rows(*column);
      if (is_false.empty()) continue;
      const Index false_count = std::ranges::count(is_false, 1);
      if (false_count == 0) return {};
      if (is_explicit || labels_non_edges(table, columns, *column, is_false, false_count, reporter))
        return {column, std::move(is_false)};
    }
  }
  return {};
}

NonEdgeRows find_added_non_edge_rows(const Table& table, const EdgeColumns& columns,
                                     std::span<const std::optional<ColumnRole>> graph_roles,
                                     const Dataset& graph) {
  for (const Column* column : columns.unused) {
    const std::optional<ColumnRole> role = graph_roles[column - table.columns.data()];
    if (!is_added_edge_indicator(column->name, role, graph)) continue;
    std::vector<char> is_false = find_false_rows(*column);
    if (std::ranges::contains(is_false, 1)) return {column, std::move(is_false)};
    for (Index row = 0; row < table.rows() && role == ColumnRole::kEdgeIndicator; ++row) {
      if (!parse_pair_label(column->cells[row]) && !is_gap(column->cells[row]))
        refuse("{}: expected 0 for a non-edge or 1 for an edge, got {}", table.where(row, *column),
               quote(column->cells[row]));
    }
  }
  return {};
}

void check_flag_columns(const Table& table, const EdgeColumns& columns, const ReadConfig& config,
                        Reporter& reporter) {
  std::map<std::string, ColumnType> forced_types;
  force_column_types(table, config, forced_types, ColumnNumbers::kSkip);
  for (const Column* column : columns.unused) {
    const std::string name = canonical_name(column->name);
    if (forced_types.contains(column->name) || std::ranges::contains(kPairLabelNames, name)) continue;
    const std::vector<char> is_false = find_false_rows(*column);
    if (!std::ranges::contains(is_false, 1) || !std::ranges::contains(is_false, 0) ||
        is_index_or_split(*column) || !find_negative_signs(*column).empty())
      continue;
    if (std::ranges::contains(kOutcomeNames, name) && columns.graph == nullptr)
      throw_ambiguous_flag_error(table, *column, std::ranges::count(is_false, 1));
    reporter.notice(
        "{}: the column {} holds flags and is an edge feature, so every row counts as an edge; if its rows "
        "of 0 "
        "are non-edges, rename it to 'edge'",
        table.name, quote(column->name));
  }
}

}  // namespace hiergraph
