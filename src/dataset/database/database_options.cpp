#include "dataset/database/database_options.h"

#include <algorithm>
#include <ranges>

#include "dataset/node_types.h"
#include "dataset/schema/column_words.h"

namespace hiergraph {
namespace {

using TextOption = Option<std::string> ReadConfig::*;

constexpr auto kColumnOptions = std::to_array<std::pair<TextOption, std::string_view>>({
    {&ReadConfig::ignore, "--ignore"},
    {&ReadConfig::categories, "--categories"},
    {&ReadConfig::numbers, "--numbers"},
    {&ReadConfig::text, "--text"},
    {&ReadConfig::dates, "--dates"},
    {&ReadConfig::split, "--split"},
    {&ReadConfig::group, "--group"},
});

[[noreturn]] void throw_missing_column_error(const Database& database, std::string_view flag,
                                             std::string_view reference) {
  refuse("{} names the column {}, but none of the tables {} has it; write it as COLUMN or TABLE.COLUMN", flag,
         quote(reference), database.format_table_names());
}

void reject_graph_options(const Database& database, const ReadConfig& required) {
  constexpr auto kGraphOptions = std::to_array<std::pair<TextOption, std::string_view>>({
      {&ReadConfig::nodes, "--nodes"},
      {&ReadConfig::graphs, "--graphs"},
      {&ReadConfig::features, "--features"},
      {&ReadConfig::graph, "--graph"},
      {&ReadConfig::weight, "--weight"},
      {&ReadConfig::node_type, "--node-type"},
      {&ReadConfig::edge_type, "--edge-type"},
  });
  for (const auto& [option, flag] : kGraphOptions) {
    if (!(required.*option)->empty()) {
      refuse(
          "{} does not apply to {}, which is read as a database; if it has an edge table, name that "
          "edges.csv or give the file itself as DATA",
          flag, database.name);
    }
  }
  if (required.id.given() && !required.labels.given())
    refuse("--id names a column of --labels, but not the key of a table of {}; give that with --schema",
           database.name);
}

std::string format_key_names(const DatabaseTable& table, std::span<const Index> keys) {
  return format_values(std::vector(std::from_range, std::views::transform(keys, [&](Index key) {
                                     return table.schema.foreign_keys[key].column;
                                   })));
}

// Returns the index of the foreign key that `option` names, or kNone if it was not given.
Index find_endpoint_key(Database& database, const DatabaseTable& table, std::span<const Index> keys,
                        const Option<std::string>& option, std::string_view flag) {
  if (!option.given()) return kNone;
  std::string name = *option;
  for (const TableColumn& found : database.find_columns(*option)) {
    if (found.table == &table) name = format_key(found.column->name);
  }
  const auto found =
      std::ranges::find(keys, name, [&](Index key) { return table.schema.foreign_keys[key].column; });
  if (found == keys.end())
    refuse("{}: {} names {}, but the foreign keys to other tables are {}", table.table.name, flag,
           quote(*option), format_key_names(table, keys));
  return *found;
}

// Returns whether the first of two keys is the source, by their names, such as sender and receiver, or else
// by the order of their columns.
bool is_source_first(const DatabaseTable& table, std::span<const Index> keys) {
  const std::array names{table.schema.foreign_keys[keys[0]].column,
                         table.schema.foreign_keys[keys[1]].column};
  for (const PairedNames& pair : find_paired_names(names)) {
    if (pair.is_strong) return pair.source == 0;
  }
  const bool is_first_user = classify_name(names[0]) == NameClass::kUser;
  if (is_first_user != (classify_name(names[1]) == NameClass::kUser)) return is_first_user;
  return table.get_key_columns(names[0])[0] < table.get_key_columns(names[1])[0];
}

// Returns the indices of the foreign keys of `table` that give the sources and the targets of its edges.
std::array<Index, 2> choose_endpoint_keys(Database& database, const DatabaseTable& table,
                                          const ReadConfig& config) {
  std::vector<Index> keys;
  for (const auto [index, key] : std::views::enumerate(table.schema.foreign_keys)) {
    if (key.table != table.schema.name) keys.push_back(index);
  }
  if (keys.size() < 2) {
    refuse(
        "{} cannot be read as edges, since it has {} to other tables and needs two; give them with --schema",
        table.table.name, counted(std::ssize(keys), "foreign key"));
  }
  const Index source = find_endpoint_key(database, table, keys, config.source, "--source"),
              target = find_endpoint_key(database, table, keys, config.target, "--target");
  if (source != kNone && source == target)
    refuse("--source and --target both name {}; choose two foreign keys", quote(*config.source));
  if (source != kNone && target != kNone) return {source, target};
  if (keys.size() > 2) {
    refuse("{} has the foreign keys {}; choose the endpoints of its edges with --source and --target",
           table.table.name, format_key_names(table, keys));
  }
  const bool is_in_order =
      source == target ? is_source_first(table, keys) : source == keys[0] || target == keys[1];
  return {keys[is_in_order ? 0 : 1], keys[is_in_order ? 1 : 0]};
}

}  // namespace

void apply_column_options(Database& database, const ReadConfig& config, const ReadConfig& required) {
  reject_graph_options(database, required);
  for (const auto& [option, flag] : kColumnOptions) {
    // These may name a column of the label table.
    if (required.labels.given() &&
        (option == &ReadConfig::ignore || option == &ReadConfig::split || option == &ReadConfig::group))
      continue;
    for (const std::string& reference : list_items(*(required.*option))) {
      if (database.find_columns(reference).empty()) throw_missing_column_error(database, flag, reference);
    }
  }
  for (const std::string& reference : list_items(*config.ignore)) {
    for (const auto [table, column] : database.find_columns(reference))
      table->ignored_columns.insert(column->name);
  }
  for (const TextOption option :
       {&ReadConfig::categories, &ReadConfig::numbers, &ReadConfig::text, &ReadConfig::dates}) {
    for (const std::string& reference : list_items(*(config.*option))) {
      for (const auto [table, column] : database.find_columns(reference))
        table->typed_columns.insert(column->name);
    }
  }
  for (DatabaseTable& table : database.tables) {
    for (const std::string& name : table.overrides.ignored_columns.value_or(std::vector<std::string>())) {
      const Column* column =
          database.is_schema_complete ? table.table.find(name) : &table.table.require(name, "the schema");
      if (column != nullptr && !table.typed_columns.contains(column->name)) table.ignore_column(*column);
    }
  }
}

DatabaseTable* resolve_label_column(Database& database, const ReadConfig& config, const ReadConfig& required,
                                    bool is_for_saved_model) {
  const bool is_of_edges = config.edge_label.given();
  if (!is_of_edges && config.labels.given()) return nullptr;
  const TextOption option = is_of_edges ? &ReadConfig::edge_label : &ReadConfig::label;
  const std::string reference = (config.*option).given() ? *(config.*option) : "label";
  const bool is_required = (required.*option).given();
  // A model of undated labels has their name as TABLE.COLUMN.
  DatabaseTable* named_table = database.find_qualifying_table(reference);
  if (is_for_saved_model && !is_required && named_table == nullptr) return nullptr;
  std::vector<TableColumn> columns = database.find_columns(reference);
  if (!is_required)
    std::erase_if(columns,
                  [](const TableColumn& found) { return !found.table->is_available(*found.column); });
  if (columns.empty() && is_required) throw_missing_column_error(database, "--label", reference);
  if (columns.empty()) return is_of_edges ? named_table : nullptr;
  if (columns.size() > 1) {
    if (!(config.*option).given()) return nullptr;
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const auto [table, column] : columns)
      names.push_back(qualify_column(table->schema.name, column->name));
    refuse("--label {} is ambiguous; write one of {}", quote(reference), format_values(names));
  }
  columns[0].table->label_column = columns[0].column->name;
  return columns[0].table;
}

EdgeTableKeys resolve_edge_table(Database& database, DatabaseTable* label_table, const ReadConfig& config) {
  DatabaseTable* table = config.edge_label.given() ? label_table : database.find_table(*config.relation);
  if (table == nullptr && !config.edge_label.given() && config.relation.given() &&
      database.find_qualifying_table(*config.relation) == nullptr)
    refuse("--relation {} must name a table of {}, which are {}", quote(*config.relation), database.name,
           database.format_table_names());
  if (table == nullptr) {
    if (config.source.given() || config.target.given())
      refuse(
          "--source and --target need an edge table of {}; name it with --relation, or its column with "
          "--edge-label",
          database.name);
    return {};
  }
  return {table, choose_endpoint_keys(database, *table, config)};
}

ReadConfig localize_options(Database& database, const DatabaseTable& table, const ReadConfig& config) {
  ReadConfig local;
  local.date_order = config.date_order;
  local.keep_outliers = config.keep_outliers;
  local.label = table.label_column;
  for (const TextOption option : std::views::keys(kColumnOptions)) {
    std::vector<std::string> names;
    for (const std::string& reference : list_items(*(config.*option))) {
      for (const TableColumn& found : database.find_columns(reference)) {
        if (found.table == &table) names.push_back(found.column->name);
      }
    }
    if ((config.*option).given()) local.*option = format_key(names);
  }
  return local;
}

}  // namespace hiergraph
