#include "dataset/database/database.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "dataset/node_types.h"
#include "dataset/schema/ids.h"
#include "table/column_index.h"
#include "table/find_token.h"

namespace hiergraph {

bool DatabaseTable::is_available(const Column& column) const {
  return !column.name.empty() && column.name != label_column && !ignored_columns.contains(column.name);
}

std::vector<const Column*> DatabaseTable::get_key_columns(const std::string& key) const {
  std::vector<const Column*> columns;
  for (const std::string& name : list_items(key)) columns.push_back(&table.require(name, "the schema"));
  if (columns.empty()) refuse("{}: the schema has a key without a column name", table.name);
  return columns;
}

std::string DatabaseTable::resolve_key(const std::string& key) const {
  return format_key(std::vector(std::from_range, std::views::transform(get_key_columns(key), &Column::name)));
}

const KeyValues& DatabaseTable::get_key_values(const std::string& key) {
  return key_cache.try_emplace(key, get_key_columns(key)).first->second;
}

void DatabaseTable::mark_key(const std::string& key) {
  const NodeId row = get_key_values(key).rounded_row;
  for (const Column* column : get_key_columns(key)) {
    key_columns.insert(column->name);
    if (row != kNone && parse_integer_spelling(column->cells[row]))
      throw_rounded_id_error(table, *column, row, column->cells[row]);
  }
}

void DatabaseTable::check_distinct_values(const std::string& key, std::string_view key_kind) {
  const KeyValues& values = get_key_values(key);
  std::vector<NodeId> row_of_value(values.values.size(), kNone);
  for (NodeId row = 0; row < table.rows(); ++row) {
    const NodeId code = values.codes[row],
                 earlier = code == kNone ? kNone : std::exchange(row_of_value[code], row);
    if (earlier == kNone) continue;
    refuse(
        "{}, lines {} and {}: duplicate value {} of the {} {}; keep one row for each, or give another key "
        "with --schema",
        table.name, table.line(earlier), table.line(row), quote(values.values.strings()[code]), key_kind,
        quote(key));
  }
}

void DatabaseTable::ignore_column(const Column& column) {
  ignored_columns.insert(column.name);
  if (!std::ranges::contains(schema.ignored_columns, column.name))
    schema.ignored_columns.push_back(column.name);
}

DatabaseTable* Database::find_table(std::string_view table_name) {
  const auto found = find_token(
      tables, table_name, [](const DatabaseTable& table) -> const std::string& { return table.schema.name; });
  return found == tables.end() ? nullptr : &tables[found - tables.cbegin()];
}

DatabaseTable* Database::find_qualifying_table(std::string_view reference) {
  for (std::size_t dot = reference.rfind('.'); dot != std::string_view::npos && dot > 0;
       dot = reference.rfind('.', dot - 1)) {
    if (DatabaseTable* table = find_table(reference.substr(0, dot))) return table;
  }
  return nullptr;
}

std::vector<TableColumn> Database::find_columns(std::string_view reference) {
  if (DatabaseTable* table = find_qualifying_table(reference)) {
    const Column* column =
        table->table.find(reference.substr(std::min(table->schema.name.size() + 1, reference.size())));
    if (column != nullptr) return {{table, column}};
  }
  std::vector<TableColumn> columns;
  for (DatabaseTable& table : tables) {
    const Column* column = table.table.find(reference);
    // A column number has no meaning across tables.
    if (column != nullptr && canonical_name(column->name) == canonical_name(reference))
      columns.push_back({&table, column});
  }
  return columns;
}

std::vector<TableSchema> Database::list_schemas() const {
  return {std::from_range, std::views::transform(tables, &DatabaseTable::schema)};
}

std::string Database::format_table_names() const {
  return format_values(
      std::vector(std::from_range, std::views::transform(list_schemas(), &TableSchema::name)));
}

}  // namespace hiergraph
