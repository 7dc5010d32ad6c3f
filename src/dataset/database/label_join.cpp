#include "dataset/database/label_join.h"

#include <algorithm>
#include <ranges>

#include "dataset/database/dated_queries.h"
#include "dataset/database/key_names.h"
#include "dataset/node_types.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/edge_table.h"
#include "dataset/schema/node_table.h"

namespace hiergraph {

LabelJoin::LabelJoin(Database& database, const Table& labels, const ReadConfig& config, Reporter& reporter)
    : labels_(labels) {
  values_ = config.label.given() ? labels.find(*config.label) : labels.find(kLabelNames);
  if (const DatabaseTable* table = database.find_qualifying_table(*config.label);
      values_ == nullptr && table != nullptr)
    values_ =
        labels.find(config.label->substr(std::min(table->schema.name.size() + 1, config.label->size())));
  if (values_ == nullptr && config.label.given()) labels.require(*config.label, "--label");
  if (config.time.given()) times_ = find_query_time_column(labels, config);
  find_id_column(database, config);
  const auto ignored = find_ignored_columns(labels, *config.ignore, ColumnNumbers::kSkip);
  split_ = SplitColumns(labels, config, ignored);
  std::vector<const Column*> others;
  for (const Column& column : labels.columns) {
    if (&column != ids_ && &column != values_ && &column != times_ && !column.name.empty() &&
        !split_.contains(&column) && !ignored.contains(&column))
      others.push_back(&column);
  }
  if (values_ == nullptr && others.size() != 1)
    refuse(
        "{}: a label table needs a column of ids and one of labels; name them with --id and --label, and "
        "pass --time if the labels have dates",
        labels.name);
  if (values_ == nullptr) values_ = std::exchange(others, {})[0];
  // The table's own column of that name would reveal the labels.
  if (const Column* column = table_->table.find(values_->name);
      column != nullptr && !table_->key_columns.contains(column->name)) {
    reporter.notice("{} replaces the column {} of {}", labels.name, quote(column->name), table_->table.name);
    table_->ignore_column(*column);
  }
  if (config.time.given()) return;
  warn_about_unused_names(
      labels, std::vector<std::string_view>(std::from_range, std::views::transform(others, &Column::name)),
      "features come from the database only, and dated labels need --time", reporter);

  rows_ = match_keys(KeyValues({&ids_, 1}), table_->get_key_values(table_->schema.primary_key));
  const auto is_unmatched = [](NodeId row) { return row < 0; };
  if (const Index count = std::ranges::count_if(rows_, is_unmatched); count > 0) {
    const Index row = std::ranges::find_if(rows_, is_unmatched) - rows_.begin();
    if (count == labels.rows())
      refuse("{}: the table {} has none of the ids, such as {}; use the same ids in both",
             labels.where(row, *ids_), quote(table_->schema.name), quote(ids_->cells[row]));
    reporter.notice("{}: skipped {} whose id is not in the table {}, such as {} on line {}", labels.name,
                    counted(count, "row"), quote(table_->schema.name), quote(ids_->cells[row]),
                    labels.line(row));
  }
  std::ranges::replace(rows_, kDangling, kNone);
}

void LabelJoin::find_id_column(Database& database, const ReadConfig& config) {
  constexpr double kMinMatchRate = 0.8;
  const std::vector<TableSchema> schemas = database.list_schemas();
  const Column* given = config.id.given() ? &labels_.require(*config.id, "--id") : nullptr;
  std::vector<TableColumn> candidates;
  for (const Column& column : labels_.columns) {
    if (&column == values_ || &column == times_ || (given != nullptr && &column != given)) continue;
    std::vector<Index> tables = find_named_tables(schemas, column.name);
    // A column such as "id" belongs to the table that has its values.
    if (tables.empty() && (given != nullptr || std::ranges::contains(kIdNames, canonical_name(column.name))))
      tables.assign_range(std::views::iota(Index{0}, std::ssize(schemas)));
    const Column* const pointer = &column;
    for (const Index index : tables) {
      DatabaseTable& table = database.tables[index];
      if (table.schema.primary_key.empty()) continue;
      if (tables.size() == 1 ||
          KeyOverlap(KeyValues({&pointer, 1}), table.get_key_values(table.schema.primary_key)).match_rate >=
              kMinMatchRate)
        candidates.push_back({&table, &column});
    }
  }
  if (candidates.size() != 1) {
    std::vector<std::string> names;
    names.reserve(candidates.size());
    for (const TableColumn& candidate : candidates) names.push_back(candidate.table->schema.name);
    refuse(
        "{}: its ids must belong to one table, but {}; name the id column after the table, as in "
        "customer_id, and choose among several with --id",
        labels_.name,
        names.empty() ? "no column names one of " + database.format_table_names()
                      : "they could be those of " + format_values(names));
  }
  table_ = candidates[0].table;
  ids_ = candidates[0].column;
}

void LabelJoin::set_labels(Dataset& data, const ReadConfig& config, Reporter& reporter) const {
  if (table_->row_nodes.empty())
    refuse("{} labels the rows of {}, which are no nodes", labels_.name, table_->table.name);
  if (config.time.given()) {
    ReadConfig local = config;
    local.id = ids_->name;
    local.label = values_->name;
    return set_dated_labels(data, labels_, table_->row_nodes, local, reporter);
  }
  std::vector<NodeId> nodes = rows_;
  renumber_nodes(nodes, table_->row_nodes);
  data.labels = read_labels(labels_, *values_, nodes, data.node_count());
  if (!split_.empty()) data.split = split_.read_split(labels_, nodes, data.node_count());
  for (const Column& column : labels_.columns) {
    using enum ColumnRole;
    data.columns.push_back({labels_.name, column.name,
                            &column == ids_            ? kId
                            : &column == values_       ? kLabel
                            : split_.contains(&column) ? kSplit
                                                       : kUnused});
  }
}

}  // namespace hiergraph
