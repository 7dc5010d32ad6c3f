#include "dataset/schema/type_columns.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "dataset/node_types.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/column_options.h"
#include "table/find_token.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

NodeType find_matrix_type(const Dataset& data, const TypeMatrix& matrix) {
  const std::vector<std::string> names = list_type_names(data);
  const auto found = find_token(names, matrix.type);
  if (!data.has_named_types) {
    refuse(
        "{} is for the node type {}, but {} has no node types; name their column with --node-type, or pass "
        "--nodes TYPE=FILE",
        matrix.file_name, quote(matrix.type), data.name);
  }
  if (found == names.end()) {
    refuse("{} is for the node type {}, but the types of {} are {}", matrix.file_name, quote(matrix.type),
           data.features.table.name, format_values(names));
  }
  return static_cast<NodeType>(found - names.begin());
}

// Returns the nodes of `set` with their rows of the feature columns, in the order of the node table.
Dataset make_type_rows(const Dataset& data, const NodeSet& set, TypeMatrix* matrix) {
  const NodeFeatures& all = data.features;
  const std::string suffix = set.name.empty() ? " (no type)" : fmt::format(" (type {})", quote(set.name));
  Dataset rows = make_row_dataset(
      data.name + suffix, kTypedRowName,
      Strings::generate(std::ssize(set.nodes), [&](Index i) { return data.id(set.nodes[i]); }));
  NodeFeatures& features = rows.features = {.table_row = select(all.table_row, set.nodes),
                                            .forced_types = all.forced_types,
                                            .date_order = all.date_order,
                                            .keeps_outliers = all.keeps_outliers};
  const std::vector<NodeId> table_rows = compact_rows(features.table_row);
  features.table = all.table.select_rows(table_rows);
  features.table.name += suffix;
  for (Column& column : std::exchange(features.table.columns, {}))
    add_feature_column(features, std::move(column));
  if (matrix == nullptr) return rows;
  if (row_count(matrix->matrix) != std::ssize(table_rows)) {
    refuse("{} has {}, but {} has {} of the type {}; it must have a row for each, in the order of that table",
           matrix->file_name, counted(row_count(matrix->matrix), "row"), all.table.name,
           counted(std::ssize(table_rows), "node"), quote(set.name));
  }
  features.matrix = std::move(matrix->matrix);
  features.matrix_row = features.table_row;
  return rows;
}

}  // namespace

TypeValues::TypeValues(const Cells& cells) {
  Interner distinct;
  of_row = distinct.add_all(cells);
  std::vector<Index> counts(distinct.size());
  for (const NodeId index : of_row) ++counts[index];
  const auto clean_cell = [](std::string_view cell) {
    return is_surely_gap(cell) ? "" : without_zero_fraction(trim(cell));
  };
  TokenCounter spellings;
  for (const auto [cell, count] : std::views::zip(distinct.strings(), counts))
    spellings.add(clean_cell(cell), count);
  const bool is_case_sensitive = infer_case_sensitivity(spellings);
  std::map<std::string, std::string> name_of_token{{"", ""}};
  for (const std::string& spelling : spellings.find_most_frequent(spellings.size(), 1)) {
    if (name_of_token.try_emplace(canonicalize_token(spelling, is_case_sensitive), spelling).second)
      names.push_back(spelling);
  }
  std::ranges::sort(names);
  std::vector<NodeId> indices;
  for (const std::string_view cell : distinct.strings()) {
    const std::string& name = name_of_token.at(canonicalize_token(clean_cell(cell), is_case_sensitive));
    indices.push_back(static_cast<NodeId>(std::ranges::lower_bound(names, name) - names.begin()));
  }
  renumber(of_row, indices);
}

bool holds_types(const Column& column, Index max_type_count) {
  const TypeValues values(column.cells);
  const auto is_fraction = [](const std::string& name) { return name.contains('.') && parse_number(name); };
  return values.get_type_count() >= 2 && values.get_type_count() <= max_type_count &&
         std::ranges::none_of(values.names, is_fraction);
}

const Column* find_node_type_column(const RawData& raw, const NodeColumns& columns,
                                    const ReadConfig& config) {
  constexpr Index kMaxInferredTypes = 64;
  if (config.ignores_node_types()) return nullptr;
  const Table& table = *raw.nodes;
  // A saved model's column may have another conventional name here.
  const Column* column = table.find(raw.has_declared_types ? kDeclaredTypeColumn : *config.node_type);
  if (column == nullptr) column = table.find(kNodeTypeNames);
  if (column == nullptr) return nullptr;
  const ColumnRole role = columns.role_of(*column);
  const bool is_label =
      role == ColumnRole::kLabel || (raw.labels && raw.labels->find(column->name) != nullptr &&
                                     find_label_type_column(*raw.labels, column->name, config) == nullptr);
  if (config.node_type.given() && (is_label || role == ColumnRole::kId)) {
    refuse("{}: the column {} cannot be both the node type and the {}; choose another with --node-type",
           table.name, quote(column->name), is_label ? "label" : "id");
  }
  if (config.node_type.given() || raw.has_declared_types) return column;
  if (is_label || role != ColumnRole::kFeature) return nullptr;
  std::map<std::string, ColumnType> forced_types;
  force_column_types(table, config, forced_types, ColumnNumbers::kResolve);
  return !raw.type_matrices.empty() ||
                 (!forced_types.contains(column->name) && holds_types(*column, kMaxInferredTypes))
             ? column
             : nullptr;
}

const Column* find_label_type_column(const Table& labels, const std::string& name, const ReadConfig& config) {
  const Column* column = labels.find(name);
  if (column == nullptr) column = labels.find(kNodeTypeNames);
  const Column* label = config.label.given() ? labels.find(*config.label) : labels.find(kLabelNames);
  const Index other_count = std::ssize(labels.columns) - (labels.find(kSplitNames) == nullptr ? 2 : 3);
  return column != label && (label != nullptr || other_count > 0) ? column : nullptr;
}

std::vector<NodeType> assign_node_types(const TypeValues& types, std::span<const NodeId> node_of_row,
                                        Index node_count) {
  std::vector<NodeType> node_types(node_count);
  for (const auto [v, type] : std::views::zip(node_of_row, types.of_row)) {
    if (v != kNone) node_types[v] = static_cast<NodeType>(type);
  }
  return node_types;
}

bool set_named_types(Dataset& data, const Table& table, std::span<const std::string> names,
                     std::vector<NodeType> node_types, bool is_required) {
  if (std::ssize(names) > std::numeric_limits<NodeType>::max()) {
    refuse("{} has {}, and the limit is {}; choose another column with --node-type", table.name,
           counted(std::ssize(names) - 1, "node type"),
           with_commas(std::numeric_limits<NodeType>::max() - 1));
  }
  std::vector<NodeSet> sets;
  for (const std::string& name : names) sets.push_back({name});
  if (!data.sides.empty()) {
    std::map<Side, std::set<NodeType>> types_of_side;
    for (const auto [side, type] : std::views::zip(data.sides, node_types)) types_of_side[side].insert(type);
    const std::set<NodeType> untyped{0}, source_types = types_of_side[Side::kSource],
                                         target_types = types_of_side[Side::kTarget];
    const std::string suffix = data.node_sets[std::to_underlying(Side::kTarget)].key_suffix;
    const bool is_one_to_one =
        source_types.size() == 1 && target_types.size() == 1 && source_types != target_types;
    const bool has_colliding_keys = !suffix.empty() && !is_one_to_one;
    if (!is_required && (has_colliding_keys || source_types == untyped || target_types == untyped))
      return false;
    if (has_colliding_keys) {
      refuse(
          "{}: the sources and the targets are numbered separately, so each must have one node type of its "
          "own; add the "
          "columns 'source_type' and 'target_type' to the edge table, or pass --node-type none",
          table.name);
    }
    for (const NodeType type : target_types) sets[type].key_suffix = suffix;
  }
  data.has_named_types = true;
  data.node_sets = std::move(sets);
  data.set_node_types(std::move(node_types));
  return true;
}

void split_features_by_type(Dataset& data, std::vector<TypeMatrix> matrices) {
  std::vector<TypeMatrix*> matrix_of_type(data.node_sets.size());
  for (TypeMatrix& matrix : matrices) {
    if (const TypeMatrix* other = std::exchange(matrix_of_type[find_matrix_type(data, matrix)], &matrix))
      refuse("both {} and {} are for the node type {}; keep one of them", other->file_name, matrix.file_name,
             quote(matrix.type));
  }
  if (!data.has_named_types) return;
  for (const auto& [set, matrix] : std::views::zip(data.node_sets, matrix_of_type))
    set.rows = std::make_shared<Dataset>(make_type_rows(data, set, matrix));
  data.features.table.columns.clear();
}

}  // namespace hiergraph
