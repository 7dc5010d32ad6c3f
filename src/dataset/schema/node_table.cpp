#include "dataset/schema/node_table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_options.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/edge_table.h"
#include "dataset/schema/vector_columns.h"
#include "table/column_index.h"
#include "table/numbers.h"
#include "table/times.h"

namespace hiergraph {

bool names_a_node_table(std::span<const std::string> names) {
  return std::ranges::any_of(names, [](const std::string& name) {
    const std::string canonical = canonical_name(name);
    return std::ranges::count(kIdNames, canonical) + std::ranges::count(kLabelNames, canonical) +
               std::ranges::count(kGraphNames, canonical) >
           0;
  });
}

NodeColumns::NodeColumns(const Table& table, const ReadConfig& config)
    : ignored(find_ignored_columns(table, *config.ignore, ColumnNumbers::kResolve)),
      split(table, config, ignored) {
  if (table.columns.empty()) refuse("{}: the table is empty", table.name);
  const auto choose = [&](const Option<std::string>& option,
                          std::span<const std::string_view> names) -> const Column* {
    if (option.given()) return table.find(*option);
    const Column* found = table.find(names);
    return ignored.contains(found) ? nullptr : found;
  };
  id = config.id.given() ? &table.require(*config.id, "--id") : choose(config.id, kIdNames);
  label = choose(config.label, kLabelNames);
  graph = choose(config.graph, kGraphNames);
  group = choose(config.group, {});
  if (!parse_number(*config.time)) time = table.find(*config.time);
  if (*config.sides == 2) side = table.find(kSideNames);
  for (const Column& column : table.columns) {
    if (id == nullptr && (role_of(column) == ColumnRole::kFeature || role_of(column) == ColumnRole::kUnused))
      id = &column;
  }
  if (id == nullptr) refuse("{}: no column is left for the ids; name one with --id", table.name);

  if (table.header == Header::kAbsent) {
    if (split.empty() && holds_split_names(table.columns.back())) split.names = &table.columns.back();
    const bool only_one_left = table.columns.size() == (split.empty() ? 2 : 3);
    if (label == nullptr && only_one_left && role_of(table.columns[1]) == ColumnRole::kFeature)
      label = &table.columns[1];
  }
}

ColumnRole NodeColumns::role_of(const Column& column) const {
  if (&column == id) return ColumnRole::kId;
  if (&column == label) return ColumnRole::kLabel;
  if (split.contains(&column)) return ColumnRole::kSplit;
  if (&column == graph) return ColumnRole::kGraph;
  if (&column == group) return ColumnRole::kGroup;
  if (&column == side) return ColumnRole::kSide;
  if (&column == type) return ColumnRole::kType;
  if (&column == time) return ColumnRole::kTime;
  if (ignored.contains(&column)) return ColumnRole::kIgnored;
  if (split.unused_masks.contains(&column)) return ColumnRole::kUnused;
  return column.name.empty() || column.name.starts_with("Unnamed: ")
             ? ColumnRole::kUnused
             : ColumnRole::kFeature;  // a frame's index
}

void settle_node_header(Table& table, const Table& edges, Reporter& reporter) {
  if (table.header == Header::kPresent || table.rows() == 0) return;
  table.header = Header::kAbsent;
  const auto holds = [](const Column& column, std::string_view text, Index first_row) {
    return std::ranges::contains(TextIterator{&column.cells, std::min(first_row, column.cells.size())},
                                 column.cells.end(), text);
  };
  const std::string_view first = table.columns[0].cells[0];
  const Index first_edge = edges.header == Header::kUnsure ? 1 : 0;
  const auto has_id = [&](const Column* column) { return holds(*column, first, first_edge); };
  const auto repeats = [&](const Column& column) {
    return !column.cells[0].empty() && holds(column, column.cells[0], 1);
  };
  if (looks_numeric(first) || std::ranges::any_of(likely_endpoints(edges), has_id) ||
      std::ranges::any_of(table.columns, repeats))
    return;
  reporter.notice("{}, line {}: read as column names, since {} is in no edge", table.name, table.line(0),
                  quote(first));
  table.promote_first_row_to_header();
}

const Column* find_endpoint_id_column(const Table& table, const Table& edges, const ReadConfig& config) {
  if (config.id.given() || table.header != Header::kPresent || edges.header != Header::kPresent ||
      table.find(kIdNames) != nullptr)
    return nullptr;
  const Column* found = nullptr;
  for (const Column* endpoint : likely_endpoints(edges)) {
    const Column* column = parse_number(endpoint->name) ? nullptr : table.find(endpoint->name);
    if (column == table.columns.data()) return nullptr;
    if (found == nullptr && column != nullptr && column != table.find(*config.label) &&
        is_id_name(classify_name(column->name)) && Interner(column->cells).size() == table.rows())
      found = column;
  }
  return found;
}

NodeFeatures make_features(const Table& table, std::span<const std::string> categories,
                           const ReadConfig& config, ColumnNumbers numbers) {
  NodeFeatures features{.table = {table.name, {}, table.header, table.delimiter, table.line_jumps},
                        .date_order = *config.date_order,
                        .keeps_outliers = *config.keep_outliers};
  for (const std::string& name : categories) features.forced_types[name] = ColumnType::kCategory;
  force_column_types(table, config, features.forced_types, numbers);
  return features;
}

void add_feature_column(NodeFeatures& features, Column column) {
  const auto forced = features.forced_types.find(column.name);
  const bool may_hold_vectors =
      forced == features.forced_types.end() || forced->second == ColumnType::kNumberAmongWords;
  std::vector<Column> elements =
      may_hold_vectors ? expand_vector_column(features.table, column) : std::vector<Column>();
  if (elements.empty()) elements.push_back(std::move(column));
  features.table.columns.append_range(std::views::as_rvalue(elements));
}

std::vector<double> read_node_times(const Table& table, const Column& column, std::span<const NodeId> row_of,
                                    const ReadConfig& config) {
  const std::vector<double> of_rows = read_times(table, column, *config.date_order);
  std::vector<double> times(row_of.size());
  std::ranges::transform(row_of, times.begin(),
                         [&](NodeId row) { return row == kNone ? NAN : of_rows[row]; });
  return times;
}

std::vector<NodeId> read_split_groups(const Column& column, std::span<const NodeId> row_of) {
  Interner values;
  std::vector<NodeId> groups(row_of.size());
  for (NodeId v = 0; v < std::ssize(row_of); ++v) {
    const std::string_view value = row_of[v] == kNone ? "" : trim(column.cells[row_of[v]]);
    groups[v] = value.empty() ? -1 - v : values.add(value);
  }
  return groups;
}

void warn_about_unused_names(const Table& table, std::span<const std::string_view> names,
                             std::string_view reason, Reporter& reporter) {
  if (names.empty()) return;
  reporter.notice(
      "{}: the column {}{} not used; {}", table.name, quote(names[0]),
      names.size() == 1 ? " is" : fmt::format(" and {} are", counted(std::ssize(names) - 1, "other")),
      reason);
}

std::vector<NodeId> in_table_order(std::vector<NodeId> node_of, std::span<const NodeId> row_of) {
  std::erase(node_of, kNone);
  for (NodeId v = 0; v < std::ssize(row_of); ++v) {
    if (row_of[v] == kNone) node_of.push_back(v);
  }
  return node_of;
}

LabelText read_labels(const Table& table, const Column& column, std::span<const NodeId> node_of,
                      NodeId nodes) {
  LabelText labels{
      .source = table.name, .delimiter = table.delimiter, .is_declared_text = column.declared_text};
  std::vector<NodeId> rows = sequence(std::ssize(node_of)), first_row(nodes, kNone);
  for (const NodeId row : rows) {
    if (node_of[row] != kNone && first_row[node_of[row]] == kNone) first_row[node_of[row]] = row;
  }
  std::erase_if(rows, [&](NodeId row) { return node_of[row] == kNone || column.cells[row].empty(); });
  std::ranges::sort(rows, {}, [&](NodeId row) { return node_of[row]; });
  labels.lines.reserve(nodes);
  std::vector<std::string_view> own;
  auto next = rows.begin();
  for (NodeId v = 0; v < nodes; ++v) {
    for (own.clear(); next != rows.end() && node_of[*next] == v; ++next) own.push_back(column.cells[*next]);
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    std::string joined;
    for (const std::string_view label : own) (joined += joined.empty() ? "" : ";") += label;
    labels.of_node.push_back(joined);
    labels.lines.push_back(own.empty() ? 0 : table.line(first_row[v]));
  }
  return labels;
}

std::vector<NodeId> unique_rows(const Table& table, const Column& ids, std::span<const NodeId> node_of,
                                Index count) {
  std::vector<NodeId> row_of(count, kNone);
  for (NodeId row = 0; row < table.rows(); ++row) {
    if (node_of[row] == kNone) continue;
    if (const NodeId earlier = std::exchange(row_of[node_of[row]], row); earlier != kNone) {
      refuse("{}, lines {} and {}: the id {} comes twice; keep one row for each", table.name,
             table.line(earlier), table.line(row), quote(get_id(ids.cells[row])));
    }
  }
  return row_of;
}

}  // namespace hiergraph
