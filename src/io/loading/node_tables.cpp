#include "io/loading/node_tables.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "core/error.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/edge_columns.h"
#include "dataset/schema/node_table.h"

namespace hiergraph {
namespace {

// The node type that a column name states; empty for a generic name such as "id".
std::string get_node_type(const std::string& column_name) {
  if (std::string space = get_id_space(column_name); !space.empty()) return space;
  std::string name = canonical_name(column_name);
  if (std::ranges::contains(kIdNames, name) || parse_number(name)) return "";
  return name.ends_with("id") ? name.substr(0, name.size() - 2) : name;
}

// Without a usual name, the id column is the one that `first_id_name` names, or the first with a name.
std::size_t find_id_column(const Table& table, const std::string& first_id_name, const ReadConfig& config) {
  const Column* column = table.find(*config.id);
  if (column == nullptr) column = table.find(kIdNames);
  if (column == nullptr) column = table.find(first_id_name);
  return column == nullptr ? 0 : column - table.columns.data();
}

// Returns an integer id that both columns hold, or an empty string.
std::string find_shared_integer(const Column& a, const Column& b) {
  const Interner ids(a.cells);
  for (const std::string_view id : b.cells) {
    if (parse_number(id) && ids.find(id) != kNone) return std::string(id);
  }
  return "";
}

// Returns "source" or "target" for each of `node_types`, or nothing unless the edge table names both.
std::vector<std::string> match_sides(std::span<const std::string> node_types, const Table& edges,
                                     const ReadConfig& config) {
  std::vector<const Column*> endpoints = likely_endpoints(edges);
  if (endpoints.size() != 2 || *config.sides == 1) return {};
  if (const Column* source = edges.find(*config.source)) endpoints[0] = source;
  if (const Column* target = edges.find(*config.target)) endpoints[1] = target;
  std::vector<std::string> sides;
  for (const std::string& type : node_types) {
    const bool is_source = type == get_node_type(endpoints[0]->name);
    if (type.empty() || is_source == (type == get_node_type(endpoints[1]->name))) return {};
    sides.emplace_back(is_source ? "source" : "target");
  }
  return std::ranges::count(sides, sides[0]) < std::ssize(sides) ? sides : std::vector<std::string>();
}

// Sets the type of an endpoint whose tables all have one. `sides` has the side of each table, or is empty.
void set_endpoint_types(std::span<const std::string> declared_types, std::span<const std::string> sides,
                        RawData& raw) {
  std::array<std::set<std::string>, 2> types;
  for (const auto& [type, side] : std::views::zip(declared_types, sides))
    types[side == "source" ? 0 : 1].insert(type);
  for (auto&& [type, candidates] : std::views::zip(raw.endpoint_types, types)) {
    if (candidates.size() == 1) type = *candidates.begin();
  }
}

}  // namespace

Table join_node_tables(std::vector<Table> tables, std::span<const std::string> declared_types, RawData& raw,
                       const ReadConfig& config, SourceMap& source_map, Reporter& reporter) {
  std::vector<Column*> id_columns;
  std::vector<std::string> node_types;
  for (Table& table : tables) {
    if (table.columns.empty()) refuse("{}: the table is empty", table.name);
    settle_node_header(table, raw.edges, reporter);
    id_columns.push_back(
        &table.columns[find_id_column(table, id_columns.empty() ? "" : id_columns[0]->name, config)]);
    node_types.push_back(get_node_type(id_columns.back()->name));
  }
  std::vector<std::string> sides = match_sides(node_types, raw.edges, config);
  const bool are_all_declared = !std::ranges::contains(declared_types, "");
  if (are_all_declared) set_endpoint_types(declared_types, std::exchange(sides, {}), raw);
  const auto typed = std::ranges::find_if_not(node_types, &std::string::empty) - node_types.begin();
  for (std::size_t t = typed + 1; t < tables.size() && sides.empty() && !are_all_declared; ++t) {
    if (node_types[t].empty() || node_types[t] == node_types[typed]) continue;
    if (const std::string id = find_shared_integer(*id_columns[typed], *id_columns[t]); !id.empty()) {
      refuse(
          "{} and {} both have the id {}, in the columns {} and {}. If it is one node, give both columns the "
          "same name; otherwise name them as the source and target columns of the edge table",
          tables[typed].name, tables[t].name, quote(id), quote(id_columns[typed]->name),
          quote(id_columns[t]->name));
    }
  }
  const bool keeps_id_name =
      tables[0].header != Header::kPresent || id_columns[0] == tables[0].find(*config.id);
  std::vector<std::string> key_names{keeps_id_name ? id_columns[0]->name : "id"};
  for (Column* column : id_columns) column->name = key_names[0];
  for (std::size_t t = 0; t < sides.size(); ++t) {
    raw.sides = 2;
    if (tables[t].find(kSideNames) != nullptr) continue;
    tables[t].columns.push_back({"side", Cells::generate(tables[t].rows(), [&](Index) { return sides[t]; })});
  }
  for (auto&& [table, type] : std::views::zip(tables, declared_types)) {
    if (type.empty()) continue;
    raw.has_declared_types = true;
    std::erase_if(table.columns, [](const Column& column) { return column.name == kDeclaredTypeColumn; });
    table.columns.push_back(
        {std::string(kDeclaredTypeColumn), Cells::generate(table.rows(), [&](Index) { return type; })});
  }
  const std::string type_column(raw.has_declared_types     ? kDeclaredTypeColumn
                                : config.node_type.given() ? std::string_view(*config.node_type)
                                                           : "type");
  const bool is_bipartite = (config.sides.given() ? *config.sides : raw.sides) == 2;
  for (const std::string& name : {std::string(is_bipartite ? "side" : ""),
                                  config.graph.given() ? *config.graph : "graph", std::string("graphid")}) {
    if (std::ranges::all_of(tables, [&](const Table& table) { return table.find(name) != nullptr; }))
      key_names.push_back(name);
  }
  const auto has_types = [&](const Table& table) {
    const Column* column = table.find(type_column);
    return column != nullptr && !std::ranges::contains(column->cells, "");
  };
  if (std::ranges::all_of(tables, has_types)) key_names.push_back(type_column);
  return join_tables(tables, key_names, source_map);
}

}  // namespace hiergraph
