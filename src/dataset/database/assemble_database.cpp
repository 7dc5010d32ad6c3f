#include "dataset/database/assemble_database.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/pages.h"
#include "dataset/database/database_edges.h"
#include "dataset/database/database_nodes.h"
#include "dataset/database/database_options.h"
#include "dataset/database/foreign_keys.h"
#include "dataset/database/key_names.h"
#include "dataset/database/label_join.h"
#include "dataset/database/primary_keys.h"
#include "dataset/database/row_times.h"
#include "dataset/node_types.h"
#include "dataset/schema/node_table.h"

namespace hiergraph {
namespace {

void apply_overrides(Database& database, const SchemaOverrides& overrides) {
  constexpr Index kMaxTableCount = 1000;
  database.is_schema_complete = overrides.is_complete;
  std::ranges::sort(database.tables, {}, [](const DatabaseTable& table) { return table.schema.name; });
  if (std::ssize(database.tables) > kMaxTableCount)
    refuse("{} has {}, and the limit is {}", database.name, counted(std::ssize(database.tables), "table"),
           with_commas(kMaxTableCount));
  for (const TableOverrides& given : overrides.tables) {
    if (given.is_skipped) continue;
    DatabaseTable* table = database.find_table(given.name);
    if (table == nullptr)
      refuse("the schema has the table {}, but the tables of {} are {}; add it, even if it has no rows",
             quote(given.name), database.name, database.format_table_names());
    if (overrides.is_complete) {
      table->overrides = {};
      table->schema.name = given.name;
    }
    table->overrides.merge(given);
  }
  for (DatabaseTable& table : database.tables) {
    if (table.table.columns.empty())
      refuse("{} is empty; for a table without rows, give it a header", table.table.name);
    table.schema.row_count = table.table.rows();
  }
  std::ranges::sort(database.tables, {}, [](const DatabaseTable& table) { return table.schema.name; });
  if (const auto repeat = std::ranges::adjacent_find(
          database.tables, {}, [](const DatabaseTable& table) { return table.schema.name; });
      repeat != database.tables.end())
    refuse("both {} and {} could be the table {}; keep one of them there", repeat[0].table.name,
           repeat[1].table.name, quote(repeat->schema.name));
}

// A reference such as "last_order_id" is rewritten as time passes, so it tells which rows are still to come.
void ignore_mutable_references(Database& database, Reporter& reporter) {
  for (DatabaseTable& table : database.tables) {
    if (database.has_fixed_columns(table)) continue;
    for (const Column& column : table.table.columns) {
      const KeyName name(column.name);
      if (name.key_word != KeyWord::kStrong || name.words.size() < 2 || !table.is_available(column) ||
          (name.words[0] != "last" && name.words[0] != "latest"))
        continue;
      table.ignore_column(column);
      reporter.notice("{}: the column {} can reference rows later than its own, so it is ignored",
                      table.table.name, quote(column.name));
    }
  }
}

// An id without a table is a category if its values repeat, and otherwise no feature. Returns the categories.
std::vector<std::string> classify_id_columns(DatabaseTable& table) {
  std::vector<std::string> categories;
  for (const Column& column : table.table.columns) {
    if (KeyName(column.name).key_word != KeyWord::kStrong || !table.is_available(column) ||
        table.key_columns.contains(column.name) || table.typed_columns.contains(column.name) ||
        column.name == table.schema.time_column)
      continue;
    const Column* const pointer = &column;
    if (2 * Index{KeyValues({&pointer, 1}).values.size()} > table.table.rows()) {
      table.key_columns.insert(column.name);
    } else {
      categories.push_back(column.name);
    }
  }
  return categories;
}

class DatabaseAssembler {
 public:
  DatabaseAssembler(RawDatabase raw, const ReadConfig& config, const ReadConfig& required, Reporter& reporter)
      : raw_(std::move(raw)),
        database_(raw_.database),
        config_(config),
        required_(required),
        reporter_(reporter) {}

  Dataset assemble_dataset() {
    resolve_schema();
    data_.name = database_.name;
    data_.schema = schema_;
    data_.features.table.name = database_.name;
    data_.features.keeps_outliers = *config_.keep_outliers;
    number_database_nodes(database_, edges_, data_);
    if (data_.ids.empty()) refuse("{}: the tables have no rows", database_.name);
    for (DatabaseTable& table : database_.tables) {
      if (&table != edges_.table) read_node_columns(table);
    }
    data_.node_sets[0].rows = std::make_shared<Dataset>(make_row_dataset(database_.name, kTypedRowName, {}));
    trim_heap();
    reporter_.progress("reading", 0.8);
    const std::shared_ptr<Dataset> records =
        link_database_nodes(database_, edges_, config_, data_, reporter_);
    if (records && edges_.table != nullptr) read_edge_columns(*edges_.table, *records);
    if (label_join_) label_join_->set_labels(data_, config_, reporter_);
    schema_->tables = database_.list_schemas();
    return std::move(data_);
  }

 private:
  void resolve_schema() {
    apply_overrides(database_, raw_.overrides);
    apply_column_options(database_, config_, required_);
    label_table_ = resolve_label_column(database_, config_, required_, raw_.is_for_saved_model);
    if (config_.time.given()) ignore_mutable_references(database_, reporter_);
    resolve_primary_keys(database_);
    resolve_foreign_keys(database_, reporter_);
    if (!config_.schema.given() && std::ranges::all_of(database_.tables, [](const DatabaseTable& table) {
          return table.references.empty();
        })) {
      refuse(
          "{} has no edge table, and no foreign key joins its tables {}; name an edge table edges.csv or "
          "give the file itself as DATA, or give the keys of a database with --schema",
          database_.name, database_.format_table_names());
    }
    resolve_row_times(database_, config_,
                      required_.time.given() && !config_.labels.given() && !raw_.is_for_saved_model,
                      reporter_);
    if (raw_.labels)
      label_table_ = &label_join_.emplace(database_, *raw_.labels, config_, reporter_).get_table();
    edges_ = resolve_edge_table(database_, label_table_, config_);

    schema_->has_times = config_.time.given();
    if (label_table_ != nullptr && !label_table_->label_column.empty()) {
      const std::string& label = label_table_->label_column;
      if (label_table_->key_columns.contains(label) ||
          (schema_->has_times && label == label_table_->schema.time_column))
        refuse(
            "{}: the column {} is a key or the time, so it cannot be the label; choose another with --label",
            label_table_->table.name, quote(label));
      schema_->label_table = label_table_->schema.name;
      schema_->label_column = label;
    }
    if (label_join_ && !schema_->has_times) {
      schema_->label_table = label_table_->schema.name;
      schema_->label_column = label_join_->get_label_name();
    }
    if (edges_.table == nullptr) return;
    schema_->edge_table = edges_.table->schema.name;
    schema_->source_column = edges_.table->schema.foreign_keys[edges_.keys[0]].column;
    schema_->target_column = edges_.table->schema.foreign_keys[edges_.keys[1]].column;
  }

  // The split of the labelled table or the edge table is used, and that of any other is no feature.
  SplitColumns find_split_columns(const DatabaseTable& table, const ReadConfig& local) const {
    std::unordered_set<const Column*> ignored;
    for (const Column& column : table.table.columns) {
      if (!table.is_available(column)) ignored.insert(&column);
    }
    SplitColumns split(table.table, local, ignored);
    const bool is_used = &table == label_table_ || &table == edges_.table;
    if (!is_used && split.names != nullptr && !holds_split_names(*split.names)) split.names = nullptr;
    return split;
  }

  ColumnRole get_role(const DatabaseTable& table, const Column& column, const SplitColumns& split,
                      const Column* group) const {
    using enum ColumnRole;
    const std::string key = format_key(column.name);
    if (&table == edges_.table && (key == schema_->source_column || key == schema_->target_column))
      return key == schema_->source_column ? kSource : kTarget;
    if (column.name == table.label_column) return kLabel;
    if (schema_->has_times && column.name == table.schema.time_column) return kTime;
    if (table.key_columns.contains(column.name)) return kId;
    if (table.ignored_columns.contains(column.name)) return kIgnored;
    if (&column == group) return kGroup;
    if (split.contains(&column)) return &table == label_table_ || &table == edges_.table ? kSplit : kUnused;
    const bool is_index = column.name.empty() || column.name.starts_with("Unnamed: ");
    return is_index || split.unused_masks.contains(&column) || table.binary_columns.contains(column.name)
               ? kUnused
               : kFeature;
  }

  // Moves the feature columns of `table` into `features`, and sets the labels, split and groups of `owner`,
  // whose node for each row is in `row_nodes`.
  void read_columns(DatabaseTable& table, std::span<const NodeId> row_nodes, Dataset& owner,
                    NodeFeatures& features) {
    const ReadConfig local = localize_options(database_, table, config_);
    const Index node_count = owner.ids.size();
    const SplitColumns split = find_split_columns(table, local);
    const Column* group = &table == label_table_ ? table.table.find(*local.group) : nullptr;
    if (!table.label_column.empty())
      owner.labels = read_labels(table.table, *table.table.find(table.label_column), row_nodes, node_count);
    if ((&table == label_table_ || &table == edges_.table) && !split.empty())
      owner.split = split.read_split(table.table, row_nodes, node_count);
    if (group != nullptr) owner.split_groups = read_split_groups(*group, positions_in(row_nodes, node_count));

    // A model selects its features by name.
    const std::vector<std::string> categories =
        raw_.is_for_saved_model ? std::vector<std::string>() : classify_id_columns(table);
    std::vector<NodeId> table_rows = std::move(features.table_row);
    features = make_features(table.table, categories, local, ColumnNumbers::kSkip);
    features.table_row = std::move(table_rows);
    if (features.date_order == DateOrder::kInferred) features.date_order = table.schema.date_order;
    for (Column& column : table.table.columns) {
      const ColumnRole role = get_role(table, column, split, group);
      data_.columns.push_back({table.schema.name, column.name, role});
      if (role == ColumnRole::kFeature) add_feature_column(features, std::move(column));
    }
    table.table.columns.clear();
  }

  void read_node_columns(DatabaseTable& table) {
    NodeSet& set = *std::ranges::find(data_.node_sets, table.schema.name, &NodeSet::name);
    Dataset rows = make_row_dataset(
        table.table.name, kTypedRowName,
        Strings::generate(std::ssize(set.nodes), [&](Index i) { return data_.id(set.nodes[i]); }));
    rows.features.table_row = select(data_.features.table_row, set.nodes);
    read_columns(table, table.row_nodes, data_, rows.features);
    table.times = std::vector<double>();
    set.rows = std::make_shared<Dataset>(std::move(rows));
  }

  void read_edge_columns(DatabaseTable& table, Dataset& records) {
    std::vector<NodeId> row_records(table.table.rows(), kNone);
    for (const auto [record, row] : std::views::enumerate(records.features.table_row)) {
      if (row != kNone) row_records[row] = static_cast<NodeId>(record);
    }
    const Index first = std::ssize(data_.columns);
    read_columns(table, row_records, records, records.features);
    std::ranges::rotate(data_.columns, data_.columns.begin() + first);  // an edge table's columns come first
  }

  RawDatabase raw_;
  Database& database_;
  const ReadConfig &config_, &required_;
  Reporter& reporter_;
  std::shared_ptr<DatabaseSchema> schema_ = std::make_shared<DatabaseSchema>();
  DatabaseTable* label_table_ = nullptr;
  std::optional<LabelJoin> label_join_;
  EdgeTableKeys edges_;
  Dataset data_;
};

}  // namespace

Dataset assemble_database(RawDatabase raw, const ReadConfig& config, const ReadConfig& required,
                          Reporter& reporter) {
  Dataset data = DatabaseAssembler(std::move(raw), config, required, reporter).assemble_dataset();
  trim_heap();
  return data;
}

}  // namespace hiergraph
