#include "io/loading/added_edges.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include <fmt/ranges.h>

#include "dataset/database/dated_queries.h"
#include "dataset/schema/column_options.h"
#include "dataset/schema/edge_attributes.h"
#include "dataset/schema/edge_records.h"
#include "dataset/schema/edge_table.h"
#include "io/loading/read_data.h"
#include "table/times.h"

namespace hiergraph {
namespace {

// Sorts the keys that the rows use, so that the order of the rows has no effect, and removes the others.
void keep_row_keys(ReadEdges& edges) {
  const std::array endpoints{&edges.edges.sources, &edges.edges.targets, &edges.row_sources,
                             &edges.row_targets};
  std::vector<NodeId> used;
  for (const std::vector<NodeId>* nodes : endpoints) used.append_range(*nodes);
  std::erase(used, kNone);
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  const auto select_keys = [&] {
    return Strings::generate(std::ssize(used), [&](Index i) { return edges.keys[used[i]]; });
  };
  used = select(used, sorted_order(select_keys()));
  const std::vector<NodeId> indices = positions_in(used, edges.keys.size());
  for (std::vector<NodeId>* nodes : endpoints) renumber_nodes(*nodes, indices);
  edges.keys = select_keys();
}

std::vector<std::pair<NodeId, Side>> list_non_edge_endpoints(const ReadEdges& edges) {
  std::vector<std::pair<NodeId, Side>> endpoints;
  for (NodeId row = 0; row < std::ssize(edges.row_sources); ++row) {
    if (std::ranges::binary_search(edges.rows, row)) continue;
    if (edges.row_sources[row] != kNone) endpoints.emplace_back(edges.row_sources[row], Side::kSource);
    if (edges.row_targets[row] != kNone) endpoints.emplace_back(edges.row_targets[row], Side::kTarget);
  }
  std::ranges::sort(endpoints);
  return endpoints;
}

class AddedEdgeReader {
 public:
  AddedEdgeReader(const Dataset& graph, ReadConfig config, const ReadConfig& given, Reporter& reporter)
      : graph_(graph), config_(std::move(config)), given_(given), reporter_(reporter) {
    const auto source = std::ranges::find(graph.columns, ColumnRole::kSource, &ColumnUse::role);
    for (const ColumnUse& use : graph.columns) {
      if (source != graph.columns.end() && use.table == source->table) graph_columns_.push_back(use);
    }
    copy_column_name(ColumnRole::kSource, &ReadConfig::source);
    copy_column_name(ColumnRole::kTarget, &ReadConfig::target);
    if (*config_.date_order == DateOrder::kInferred) config_.date_order = graph.features.date_order;
  }

  AddedEdges read_batch(const std::string& path) {
    RawData raw{.name = path, .edges = read_edge_table(path, config_, reporter_)};
    Table& table = raw.edges;
    AddedEdges batch;
    batch.data.name = path;
    if (table.header != Header::kPresent && given_.header.given() && *given_.header == HeaderRow::kYes)
      table.promote_first_row_to_header();
    if (table.rows() == 0) return batch;
    if (table.header != Header::kPresent) name_columns(table);
    const EdgeColumns columns = find_columns(table);
    const std::vector<std::optional<ColumnRole>> graph_roles = find_graph_roles(table);
    NonEdgeRows non_edges = find_added_non_edge_rows(table, columns, graph_roles, graph_);
    std::vector<ColumnUse> roles = assign_roles(table, columns, graph_roles, non_edges.column);
    const Index row_count = table.rows();
    if (columns.time != nullptr)
      check_time_scale(table, *columns.time, read_times(table, *columns.time, *config_.date_order), graph_);
    ReadEdges edges = read_added_edge_rows(table, columns, std::move(non_edges), std::move(roles), graph_.ids,
                                           config_, reporter_);
    // With signs in the graph, the weight is also a feature of the positive rows.
    if (columns.weight != nullptr && !graph_.records.is_negative.empty() &&
        graph_.records.rows->features.table.find(columns.weight->name) != nullptr)
      edges.is_negative.resize(row_count);
    keep_row_keys(edges);
    batch.non_edge_endpoints = list_non_edge_endpoints(edges);
    batch.data.ids = edges.keys;
    batch.data.set_node_types(std::vector<NodeType>(edges.keys.size()));
    if (!config_.edge_label.given()) config_.edge_label = std::string();  // so that each edge has a record
    if (edges.edges.size() > 0) read_edge_records(raw, edges, config_, batch.data);
    return batch;
  }

 private:
  // Returns an empty string if no column of the graph's edge table has `role`.
  std::string find_column_name(ColumnRole role) const {
    const auto found = std::ranges::find(graph_columns_, role, &ColumnUse::role);
    return found == graph_columns_.end() ? "" : found->column;
  }

  // With a `table`, it does nothing unless that has the column.
  void copy_column_name(ColumnRole role, Option<std::string> ReadConfig::* option,
                        const Table* table = nullptr) {
    const std::string name = find_column_name(role);
    if (!name.empty() && !(given_.*option).given() && (table == nullptr || table->find(name) != nullptr))
      config_.*option = name;
  }

  // A table without a header has all columns of the graph in their order, or only the source and the target.
  void name_columns(Table& table) const {
    std::vector<std::string> names(std::from_range,
                                   std::views::transform(graph_columns_, &ColumnUse::column));
    if (table.columns.size() == 2 && names.size() != 2) names = {"source", "target"};
    if (table.columns.size() != names.size()) {
      refuse("{} has {} and no header; expected a source and a target, or the graph's columns {}", table.name,
             counted(std::ssize(table.columns), "column"), fmt::join(names, ", "));
    }
    for (auto&& [column, name] : std::views::zip(table.columns, names)) column.name = name;
    table.header = Header::kPresent;
  }

  EdgeColumns find_columns(const Table& table) {
    unset_inapplicable_endpoints(table, given_, config_);
    copy_column_name(ColumnRole::kWeight, &ReadConfig::weight, &table);
    copy_column_name(ColumnRole::kTime, &ReadConfig::time, &table);
    copy_column_name(ColumnRole::kRelation, &ReadConfig::edge_type, &table);
    EdgeColumns columns(table, config_);
    if (columns.weight != nullptr && find_column_name(ColumnRole::kWeight).empty()) {
      refuse(
          "{} has the weight column {}, but the graph has no weights; remove the column, or bind the whole "
          "graph again",
          table.name, quote(columns.weight->name));
    }
    if (columns.relation == nullptr && !graph_.relations.empty() && !config_.ignores_edge_types() &&
        find_column_name(ColumnRole::kRelation).empty()) {
      const Column* column = find_relation_name_column(columns.unused);
      if (column != nullptr && !find_graph_roles(table)[column - table.columns.data()])
        columns.relation = column;
    }
    return columns;
  }

  std::vector<std::optional<ColumnRole>> find_graph_roles(const Table& table) const {
    std::vector<std::optional<ColumnRole>> roles(table.columns.size());
    for (const ColumnUse& use : graph_columns_) {
      const Column* column = table.find(use.column);
      if (column != nullptr && (column->name == use.column || !roles[column - table.columns.data()]))
        roles[column - table.columns.data()] = use.role;
    }
    return roles;
  }

  std::vector<ColumnUse> assign_roles(const Table& table, const EdgeColumns& columns,
                                      std::span<const std::optional<ColumnRole>> graph_roles,
                                      const Column* edge_indicator) const {
    using enum ColumnRole;
    std::vector<ColumnUse> uses;
    for (const auto& [column, graph_role] : std::views::zip(table.columns, graph_roles)) {
      ColumnRole role = &column == edge_indicator ? kEdgeIndicator : columns.role_of(&column);
      if (role == kUnused && !graph_role && !column.name.empty())
        reporter_.notice("{}: the column {} is not used, since the graph lacks it", table.name,
                         quote(column.name));
      if (role == kUnused && graph_role &&
          std::ranges::contains(std::array{kFeature, kSplit, kLabel}, *graph_role))
        role = *graph_role;
      uses.push_back({table.name, column.name, role});
    }
    return uses;
  }

  const Dataset& graph_;
  ReadConfig config_;
  const ReadConfig& given_;
  Reporter& reporter_;
  std::vector<ColumnUse> graph_columns_;  // of its edge table
};

}  // namespace

AddedEdges read_added_edges(const std::string& path, const Dataset& graph, ReadConfig config,
                            const ReadConfig& given, Reporter& reporter) {
  return AddedEdgeReader(graph, std::move(config), given, reporter).read_batch(path);
}

}  // namespace hiergraph
