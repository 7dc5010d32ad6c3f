#include "report/database_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "dataset/database_schema.h"

namespace hiergraph {
namespace {

Json format_optional_name(const std::string& name) { return name.empty() ? Json() : Json(name); }

Json describe_table(const TableSchema& table, const DatabaseSchema& schema) {
  Json json = {{"name", table.name},
               {"rows", table.row_count},
               {"primary_key", format_optional_name(table.primary_key)},
               {"time_column", format_optional_name(table.time_column)},
               {"foreign_keys", Json::array()}};
  for (const ForeignKey& key : table.foreign_keys) {
    const Index filled_count = key.matched_count + key.dangling_count;
    json["foreign_keys"].push_back(
        {{"column", key.column},
         {"table", key.table},
         {"referenced_column", key.referenced_column},
         {"match_rate", filled_count == 0 ? 1 : static_cast<double>(key.matched_count) / filled_count},
         {"matched", key.matched_count},
         {"dangling", key.dangling_count},
         {"missing", key.missing_count}});
  }
  if (schema.has_times)
    json.update({{"time_from", table.time_keys}, {"rows_without_time", table.untimed_row_count}});
  return json;
}

// Returns an empty string for a column that is no key.
std::string get_key_role(const TableSchema& table, const std::string& column) {
  const auto has_column = [&](const std::string& key) {
    return std::ranges::contains(list_items(key), column);
  };
  if (std::ranges::any_of(table.foreign_keys, has_column, &ForeignKey::column)) return "foreign key";
  return has_column(table.primary_key) ? "primary key" : "";
}

// Returns an empty string if `encoding` leaves the column out.
std::string describe_feature(const FeatureEncoding& encoding, const std::string& name) {
  for (const ColumnEncoding& column : encoding.columns) {
    if (column.name == name) return column.description();
    if (column.name == name + "[0]") return "vector";
  }
  return "";
}

}  // namespace

void add_database_summary(const Dataset& data, const FeatureEncoding& of_nodes,
                          const FeatureEncoding& of_edges, Json& summary) {
  const DatabaseSchema& schema = *data.schema;
  Json& tables = summary["schema"]["tables"] = Json::array();
  for (const TableSchema& table : schema.tables) tables.push_back(describe_table(table, schema));
  if (!schema.edge_table.empty()) summary["schema"]["edge_table"] = schema.edge_table;
  for (const auto [index, use] : std::views::enumerate(data.columns)) {
    Json& column = summary["columns"][index];
    const TableSchema* table = schema.find_table(use.table);
    if (table == nullptr) continue;
    if (const std::string role = get_key_role(*table, use.column);
        use.role == ColumnRole::kId && !role.empty())
      column["role"] = role;
    if (use.role != ColumnRole::kFeature) continue;
    const auto type = std::ranges::find(of_nodes.types, use.table, &FeatureEncoding::type_name);
    const std::string description =
        describe_feature(type == of_nodes.types.end() ? of_edges : *type, use.column);
    column["role"] = description.empty() ? "left out" : "feature";
    column.erase("type");
    if (!description.empty()) column["type"] = description;
  }
}

std::vector<std::vector<std::string>> list_table_cells(const Json& summary) {
  const Json& schema = summary.at("schema");
  const bool has_times = schema.at("tables").at(0).contains("time_from");
  std::vector<std::vector<std::string>> rows{
      {"table", "rows", "primary key", "time", has_times ? "rows without a time" : ""}};
  const auto get_name = [](const Json& name) { return name.is_null() ? "-" : name.get<std::string>(); };
  for (const Json& table : schema.at("tables")) {
    const std::string name = table.at("name");
    const auto time_keys = table.value("time_from", std::vector<std::string>());
    rows.push_back({name + (name == schema.value("edge_table", "") ? " (edges)" : ""),
                    with_commas(table.at("rows")), get_name(table.at("primary_key")),
                    time_keys.empty() ? get_name(table.at("time_column"))
                                      : fmt::format("from {}", fmt::join(time_keys, ", ")),
                    has_times ? with_commas(table.at("rows_without_time")) : ""});
  }
  return rows;
}

std::vector<std::vector<std::string>> list_foreign_key_cells(const Json& summary) {
  std::vector<std::vector<std::string>> rows{
      {"foreign key", "references", "match rate", "dangling", "missing"}};
  for (const Json& table : summary.at("schema").at("tables")) {
    for (const Json& key : table.at("foreign_keys")) {
      // Rounds down, so that 100% means that no value dangles.
      rows.push_back(
          {qualify_column(table.at("name").get<std::string>(), key.at("column").get<std::string>()),
           qualify_column(key.at("table").get<std::string>(), key.at("referenced_column").get<std::string>()),
           fmt::format("{:.1f}%", std::floor(1000 * key.at("match_rate").get<double>()) / 10),
           with_commas(key.at("dangling")), with_commas(key.at("missing"))});
    }
  }
  return rows;
}

}  // namespace hiergraph
