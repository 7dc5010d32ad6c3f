#include "dataset/database/database_nodes.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>
#include <ranges>

#include "dataset/schema/edge_table.h"

namespace hiergraph {
namespace {

// Returns the columns by name, with the label last.
std::vector<const Column*> list_content_columns(const DatabaseTable& table) {
  std::vector<const Column*> columns;
  for (const Column& column : table.table.columns) {
    if (!column.name.empty() && !table.ignored_columns.contains(column.name)) columns.push_back(&column);
  }
  std::ranges::sort(columns, {}, [&](const Column* column) {
    return std::pair(column->name == table.label_column, column->name);
  });
  return columns;
}

std::string join_foreign_keys(std::span<const KeyValues* const> keys, Index row) {
  std::string text;
  for (const KeyValues* key : keys) {
    if (key != keys.front()) text += '|';
    if (key->codes[row] != kNone) text += key->values.strings()[key->codes[row]];
  }
  return text;
}

// Returns the id of each row of a table without a primary key.
Strings make_row_ids(DatabaseTable& table) {
  std::vector<const KeyValues*> keys;
  keys.reserve(table.references.size());
  for (const ForeignKey& key : table.schema.foreign_keys) keys.push_back(&table.get_key_values(key.column));
  Interner groups;
  const std::vector<NodeId> group_of = groups.add_all(
      Strings::generate(table.table.rows(), [&](Index row) { return join_foreign_keys(keys, row); }));
  std::vector<NodeId> rows = sequence(table.table.rows());
  sort_by_content(table, group_of, rows);
  std::vector<NodeId> counts(groups.size()), ordinals(rows.size());
  for (const NodeId row : rows) ordinals[row] = ++counts[group_of[row]];
  return Strings::generate(table.table.rows(), [&](Index row) {
    std::string id(groups.strings()[group_of[row]]);
    replace_all(id, "#", "##");
    return ordinals[row] > 1 || id.empty() ? fmt::format("{}#{}", id, ordinals[row]) : id;
  });
}

// Returns the index among the ids of `parent` of each endpoint of one key of the edge table. It adds the
// dangling values to `ids`.
std::vector<NodeId> add_endpoint_ids(DatabaseTable& table, Index key_index, const DatabaseTable& parent,
                                     Interner& ids) {
  const ForeignKey& key = table.schema.foreign_keys[key_index];
  const KeyValues& values = table.get_key_values(key.column);
  std::vector<NodeId> indices = table.references[key_index].rows;
  for (auto&& [index, code] : std::views::zip(indices, values.codes)) {
    if (index == kDangling)
      index =
          key.referenced_column == parent.schema.primary_key ? ids.add(values.values.strings()[code]) : kNone;
  }
  return indices;
}

void add_table_nodes(Database& database, DatabaseTable& table, EdgeTableKeys& edges, Dataset& data) {
  // Id i is that of row i, since a primary key's values are unique and numbered as they come.
  Interner keys;
  if (!table.schema.primary_key.empty())
    keys = std::move(table.key_cache.at(table.schema.primary_key).values);
  std::vector<std::vector<NodeId>*> endpoints;
  for (const auto& [key, nodes] : std::views::zip(edges.keys, edges.endpoints)) {
    if (edges.table == nullptr || &database.tables[edges.table->references[key].table] != &table) continue;
    nodes = add_endpoint_ids(*edges.table, key, table, keys);
    endpoints.push_back(&nodes);
  }
  const Strings ids = table.schema.primary_key.empty() ? make_row_ids(table) : keys.take_strings();
  keys = {};
  table.key_cache.clear();

  if (data.ids.size() + ids.size() > std::numeric_limits<NodeId>::max())
    refuse("{} has more than {} rows, which is the limit", database.name,
           with_commas(std::numeric_limits<NodeId>::max()));
  const std::vector<NodeId> order = sorted_order(ids);
  std::vector<NodeId> nodes = positions_in(order, ids.size());
  for (NodeId& v : nodes) v += static_cast<NodeId>(data.ids.size());
  for (const NodeId row : order) {
    data.ids.push_back(ids[row]);
    data.features.table_row.push_back(row < table.table.rows() ? row : kNone);
    if (data.schema->has_times) data.node_times.push_back(row < table.table.rows() ? table.times[row] : NAN);
  }
  data.node_types.resize(data.ids.size(), static_cast<NodeType>(data.node_sets.size()));
  data.node_sets.push_back({table.schema.name, '\0' + table.schema.name});
  data.output_order.append_range(nodes);
  for (std::vector<NodeId>* indices : endpoints) renumber_nodes(*indices, nodes);
  nodes.resize(table.table.rows());
  table.row_nodes = std::move(nodes);
}

}  // namespace

void sort_by_content(const DatabaseTable& table, std::span<const NodeId> group_of, std::span<NodeId> rows) {
  const std::vector<const Column*> columns = list_content_columns(table);
  const auto get_rank = [&](NodeId row) {
    return std::pair(group_of[row],
                     table.times.empty() || std::isnan(table.times[row]) ? -INFINITY : table.times[row]);
  };
  std::ranges::sort(rows, [&](NodeId a, NodeId b) {
    std::partial_ordering order = get_rank(a) <=> get_rank(b);
    for (auto column = columns.begin(); std::is_eq(order) && column != columns.end(); ++column)
      order = (*column)->cells[a] <=> (*column)->cells[b];
    return std::is_eq(order) ? a < b : std::is_lt(order);
  });
}

void number_database_nodes(Database& database, EdgeTableKeys& edges, Dataset& data) {
  for (DatabaseTable& table : database.tables) {
    if (&table != edges.table) add_table_nodes(database, table, edges, data);
  }
  if (edges.table != nullptr) edges.table->key_cache.clear();
  data.features.matrix_row.assign(data.ids.size(), kNone);
  data.has_named_types = true;
  data.set_node_types(std::move(data.node_types));
}

}  // namespace hiergraph
