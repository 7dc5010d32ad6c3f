#include "dataset/schema/edge_attributes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "dataset/node_types.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/endpoint_inference.h"
#include "dataset/schema/type_columns.h"
#include "dataset/schema/vector_columns.h"
#include "table/numbers.h"
#include "table/table_sample.h"
#include "table/times.h"

namespace hiergraph {
namespace {

// Gephi's column "Type" says whether an edge has a direction.
bool holds_directions(const Column& column) {
  return !is_blank(column) && std::ranges::all_of(column.cells, [](std::string_view cell) {
    const std::string word = lower_case(cell);
    return word.empty() || word == "directed" || word == "undirected" || word == "mutual" || word == "mixed";
  });
}

// Returns whether `column` of `sample` is named as the time, or holds dates or Unix times. Later data lies
// outside their range.
bool holds_timestamps(const Table& sample, const Column& column) {
  const std::string canonical = canonical_name(column.name);
  if (canonical == "time" || canonical == "timestamp" || canonical == "date") return true;
  const NumberColumn numbers(sample, column);
  if (!numbers.is_mostly_numbers()) return DateColumn::is_likely(column);
  auto values = numbers.values | std::views::filter([](double value) { return !std::isnan(value); });
  const auto [min, max] = std::ranges::minmax(values);
  const NameClass name = classify_name(column.name);
  return (name == NameClass::kTime || name == NameClass::kUnknown) && is_timestamp_range(min, max);
}

// Returns whether `name` is that of an id or a row number, as "edge_id", "key" and "orderNo" are.
bool is_identifier_name(const std::string& name) {
  const NameClass name_class = classify_name(name);
  const std::string canonical = canonical_name(name);
  if (name_class != NameClass::kRecordId && !is_id_name(name_class)) return false;
  return canonical.empty() || canonical.starts_with("unnamed") || canonical == "row" ||
         std::ranges::any_of(split("id|index|idx|key|hash|no|number", '|'),
                             [&](std::string_view ending) { return canonical.ends_with(ending); });
}

// Returns whether `column` of `sample` holds ids or free-form text, from which a model can only memorize
// edges.
bool holds_identifiers(const Table& sample, const Column& column) {
  constexpr Index kMinDistinctValues = 20;
  if (is_identifier_name(column.name)) return is_identifier_column(column);
  const Index distinct_count = Interner(column.cells).size();
  const Index filled_count = sample.rows() - std::ranges::count(column.cells, "");
  if (2 * distinct_count <= filled_count || distinct_count < kMinDistinctValues) return false;
  return !NumberColumn(sample, column).is_mostly_numbers() && expand_vector_column(sample, column).empty();
}

// Returns whether `column` is the first of a table without a header, and has a different integer in each row.
bool is_row_index(const Table& table, const Column& column) {
  const auto is_integer = [](std::string_view cell) {
    return cell.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return table.header == Header::kAbsent && &column == table.columns.data() &&
         std::ranges::all_of(column.cells, is_integer) && Interner(column.cells).size() == table.rows();
}

// Gephi writes the color of an edge, which often is that of its source's class.
bool is_color(const Table& table, const Column& column) {
  const std::string name = canonical_name(column.name);
  if (name == "color")
    return std::ranges::any_of(
        column.cells, [](std::string_view cell) { return cell.starts_with('#') || cell.starts_with("rgb"); });
  return (name == "r" || name == "g" || name == "b") && table.find("r") != nullptr &&
         table.find("g") != nullptr && table.find("b") != nullptr;
}

// `column` is one of `sample`.
bool is_default_feature(const Table& sample, const Column& column, bool is_for_saved_model) {
  if (std::ranges::contains(kLabelNames, canonical_name(column.name)) || holds_timestamps(sample, column) ||
      is_color(sample, column) || holds_directions(column))
    return false;
  return is_for_saved_model || !holds_identifiers(sample, column);
}

bool is_constant(const Column& column) {
  return std::ranges::all_of(column.cells, [&](std::string_view cell) { return cell == column.cells[0]; });
}

// A column with one value holds relations only if an option asks for them.
const Column* find_relation_column(const Table& table, const EdgeColumns& columns,
                                   std::span<const Column* const> candidates, const ReadConfig& config) {
  constexpr Index kMaxInferredRelations = 10'000;
  if (columns.relation != nullptr || config.ignores_edge_types()) return nullptr;
  const Column* column = find_relation_name_column(candidates);
  const bool has_triples = table.header == Header::kAbsent && columns.target - columns.source == 2 &&
                           std::ranges::contains(candidates, columns.source + 1) && table.rows() > 0 &&
                           !looks_numeric(columns.source[1].cells[0]);
  if (has_triples) column = columns.source + 1;
  const bool is_required = config.edge_type.given() || config.relation.given();
  return column != nullptr && (is_required || holds_types(*column, kMaxInferredRelations)) ? column : nullptr;
}

}  // namespace

const Column* find_relation_name_column(std::span<const Column* const> candidates) {
  for (const std::string_view name : kRelationNames) {
    for (const Column* column : candidates) {
      if (canonical_name(column->name) == name && !holds_directions(*column)) return column;
    }
  }
  return nullptr;
}

bool is_identifier_column(const Column& column) {
  constexpr Index kMinRowsPerCategory = 10;
  return is_identifier_name(column.name) && kMinRowsPerCategory * Interner(column.cells).size() >
                                                column.cells.size() - std::ranges::count(column.cells, "");
}

const Column* find_label_of_edges(const RawData& raw, const ReadConfig& config) {
  const auto find_label = [&](const Table& table) {
    return config.label.given() ? table.find(*config.label) : table.find(kLabelNames);
  };
  for (const std::optional<Table>* table : {&raw.nodes, &raw.graphs}) {
    if (*table && find_label(**table) != nullptr) return nullptr;
  }
  return raw.labels || raw.graph_labels ? nullptr : find_label(raw.edges);
}

std::vector<ColumnUse> assign_edge_roles(const RawData& raw, const EdgeColumns& columns,
                                         const Column* edge_indicator, const ReadConfig& config) {
  const Table& table = raw.edges;
  std::vector<ColumnUse> uses;
  uses.reserve(table.columns.size());
  for (const Column& column : table.columns)
    uses.push_back({table.name, column.name, columns.role_of(&column)});
  std::vector<const Column*> remaining = columns.unused;
  const auto assign_role = [&](const Column* column, ColumnRole role) {
    if (std::erase(remaining, column) > 0) uses[column - table.columns.data()].role = role;
  };
  assign_role(edge_indicator, ColumnRole::kEdgeIndicator);
  const auto forced_types =
      make_features(table, raw.edge_categories, config, ColumnNumbers::kSkip).forced_types;
  for (const Column* column : columns.unused) {
    // split_by_time() refuses such a column, since edges of a later period could reach training.
    if (config.time.given() && columns.time == nullptr &&
        (classify_name(column->name) == NameClass::kTime || DateColumn::is_likely(*column)))
      assign_role(column, ColumnRole::kUnusedTime);
    if (forced_types.contains(column->name)) assign_role(column, ColumnRole::kFeature);
  }
  if (remaining.empty()) return uses;

  if (!config.edge_label.given()) assign_role(find_label_of_edges(raw, config), ColumnRole::kLabel);
  ReadConfig split_config;
  if (config.split.given() && !parse_number(*config.split) && table.find(*config.split) != nullptr)
    split_config.split = config.split;
  const SplitColumns split(table, split_config, {});
  for (const Column* column : columns.unused) {
    if (split.unused_masks.contains(column)) assign_role(column, ColumnRole::kUnused);
    if (split.contains(column))
      assign_role(column, column != split.names || split_config.split.given() || has_split_name(*column)
                              ? ColumnRole::kSplit
                              : ColumnRole::kUnused);
  }
  assign_role(find_relation_column(table, columns, remaining, config), ColumnRole::kRelation);
  if (remaining.empty()) return uses;

  std::vector<const Column*> sampled = remaining;
  sampled.append_range(std::array{columns.source, columns.target});
  const Table sample = sample_rows(table, sampled);
  for (const auto& [column, sampled_column] : std::views::zip(remaining, sample.columns)) {
    if ((raw.is_for_saved_model || !is_constant(*column)) && !is_row_index(table, *column) &&
        is_default_feature(sample, sampled_column, raw.is_for_saved_model))
      uses[column - table.columns.data()].role = ColumnRole::kFeature;
  }
  return uses;
}

}  // namespace hiergraph
