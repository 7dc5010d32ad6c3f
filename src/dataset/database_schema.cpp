#include "dataset/database_schema.h"

#include <algorithm>

#include "table/find_token.h"

namespace hiergraph {

const TableSchema* DatabaseSchema::find_table(std::string_view name) const {
  const auto found = std::ranges::find(tables, name, &TableSchema::name);
  return found == tables.end() ? nullptr : &*found;
}

bool DatabaseSchema::has_dates() const {
  return std::ranges::any_of(tables,
                             [](const TableSchema& table) { return table.time_unit != TimeUnit::kNumber; });
}

void TableOverrides::merge(const TableOverrides& other) {
  is_skipped = other.is_skipped;
  if (other.primary_key) primary_key = other.primary_key;
  if (other.time_column && other.time_column != time_column) {
    time_column = other.time_column;
    time_unit.reset();
    time_keys.reset();
  }
  if (other.time_keys) time_keys = other.time_keys;
  if (other.time_unit) time_unit = other.time_unit;
  if (other.date_order != DateOrder::kInferred) date_order = other.date_order;
  if (other.ignored_columns) {
    if (!ignored_columns) ignored_columns.emplace();
    ignored_columns->append_range(*other.ignored_columns);
  }
  foreign_keys.append_range(other.foreign_keys);  // the last entry of a column counts
}

const TableOverrides* SchemaOverrides::find_table(std::string_view name) const {
  const auto found = find_token(tables, name, &TableOverrides::name);
  return found == tables.end() ? nullptr : &*found;
}

void SchemaOverrides::merge(const SchemaOverrides& other) {
  is_complete = is_complete || other.is_complete;
  for (const TableOverrides& table : other.tables) {
    if (const TableOverrides* found = find_table(table.name)) {
      tables[found - tables.data()].merge(table);
    } else {
      tables.push_back(table);
    }
  }
}

std::string format_key(std::span<const std::string> columns) {
  std::string key;
  for (std::string column : columns) {
    replace_all(column, ",", "\\,");
    (key += key.empty() ? "" : ",") += column;
  }
  return key;
}

std::string qualify_column(std::string_view table, std::string_view column) {
  return std::string(table).append(".").append(column);
}

}  // namespace hiergraph
