#include "dataset/database/database_edges.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "core/pages.h"
#include "dataset/database/database_nodes.h"
#include "dataset/node_types.h"
#include "dataset/snapshot.h"

namespace hiergraph {
namespace {

// An edge, which is a row of the edge table unless `row` is kNone.
struct DatabaseEdge {
  NodeId source, target, relation, row;
};

class DatabaseLinker {
 public:
  DatabaseLinker(Database& database, const EdgeTableKeys& edge_table, const ReadConfig& config, Dataset& data)
      : database_(database), edge_table_(edge_table), config_(config), data_(data) {}

  std::shared_ptr<Dataset> link_nodes(Reporter& reporter) {
    set_relations();
    list_edges(reporter);
    for (DatabaseTable& table : database_.tables) table.references = {};
    set_edge_set();
    if (config_.edge_label.given()) {
      std::erase_if(edges_, [](const DatabaseEdge& edge) { return edge.row == kNone; });
      data_.relations = {data_.relations[find_relation(edge_table_.table->schema.name)]};
      for (DatabaseEdge& edge : edges_) edge.relation = 0;
    }
    return make_records();
  }

 private:
  NodeType get_type(Index table) const {
    const auto found =
        std::ranges::find(data_.node_sets, database_.tables[table].schema.name, &NodeSet::name);
    return found == data_.node_sets.end() ? 0 : static_cast<NodeType>(found - data_.node_sets.begin());
  }

  NodeId find_relation(const std::string& name) const {
    const auto found = std::ranges::find(data_.relations, name, &Relation::name);
    return found == data_.relations.end() ? kNone : static_cast<NodeId>(found - data_.relations.begin());
  }

  void set_relations() {
    for (const auto [index, table] : std::views::enumerate(database_.tables)) {
      if (&table == edge_table_.table) {
        data_.relations.push_back({table.schema.name, get_type(table.references[edge_table_.keys[0]].table),
                                   get_type(table.references[edge_table_.keys[1]].table)});
        continue;
      }
      for (const auto& [key, references] : std::views::zip(table.schema.foreign_keys, table.references)) {
        if (get_type(references.table) != 0)
          data_.relations.push_back(
              {qualify_column(table.schema.name, key.column), get_type(index), get_type(references.table)});
      }
    }
    std::ranges::sort(data_.relations, {}, &Relation::name);
    if (const auto repeat = std::ranges::adjacent_find(data_.relations, {}, &Relation::name);
        repeat != data_.relations.end())
      refuse("{} has two relations named {}; rename a table or a column", database_.name,
             quote(repeat->name));
  }

  void list_edges(Reporter& reporter) {
    Index count = edge_table_.table == nullptr ? 0 : edge_table_.table->table.rows();
    for (const DatabaseTable& table : database_.tables) {
      for (const ForeignKey& key : table.schema.foreign_keys)
        count += &table == edge_table_.table ? 0 : key.matched_count;
    }
    if (count > std::numeric_limits<NodeId>::max())
      refuse("{} has {}, and the limit is {}", database_.name, counted(count, "reference"),
             with_commas(std::numeric_limits<NodeId>::max()));
    edges_.reserve(count);
    for (const DatabaseTable& table : database_.tables) {
      if (&table != edge_table_.table) list_references(table);
    }
    if (edge_table_.table == nullptr) return;
    list_edge_table_rows(reporter);
    std::ranges::stable_sort(edges_, {}, get_sort_key);
  }

  static std::tuple<NodeId, NodeId, NodeId> get_sort_key(const DatabaseEdge& edge) {
    return {edge.source, edge.target, edge.relation};
  }

  // Appends them in the order of `EdgeRecords`.
  void list_references(const DatabaseTable& table) {
    std::vector<NodeId> relations;
    relations.reserve(table.references.size());
    for (const ForeignKey& key : table.schema.foreign_keys)
      relations.push_back(find_relation(qualify_column(table.schema.name, key.column)));
    const auto type = std::ranges::find(data_.node_sets, table.schema.name, &NodeSet::name);
    for (const NodeId v : type->nodes) {
      const NodeId row = data_.features.table_row[v];
      if (row == kNone || table.is_detached(row)) continue;
      const Index first = std::ssize(edges_);
      for (const auto& [references, relation] : std::views::zip(table.references, relations)) {
        if (relation != kNone && references.rows[row] >= 0)
          edges_.push_back(
              {v, database_.tables[references.table].row_nodes[references.rows[row]], relation, kNone});
      }
      std::ranges::sort(std::span(edges_).subspan(first), {}, get_sort_key);
    }
  }

  void list_edge_table_rows(Reporter& reporter) {
    const DatabaseTable& table = *edge_table_.table;
    const auto& [sources, targets] = edge_table_.endpoints;
    std::vector<NodeId> rows = sequence(table.table.rows());
    const auto skipped_count = static_cast<Index>(std::erase_if(rows, [&](NodeId row) {
      return sources[row] == kNone || targets[row] == kNone || table.is_detached(row);
    }));
    if (skipped_count > 0)
      reporter.notice("{}: skipped {} with a missing endpoint or time", table.table.name,
                      counted(skipped_count, "row"));
    sort_by_content(table, sources, rows);
    const NodeId relation = find_relation(table.schema.name);
    for (const NodeId row : rows) edges_.push_back({sources[row], targets[row], relation, row});
  }

  // A reference exists once both of its rows do. Returns NaN if neither has a time.
  double get_time(const DatabaseEdge& edge) const {
    return edge.row != kNone ? edge_table_.table->times[edge.row]
                             : std::fmax(data_.node_times[edge.source], data_.node_times[edge.target]);
  }

  void set_edge_set() {
    EdgeSet set{.is_weighted = config_.merge.given() && *config_.merge != Merge::kMax};
    set.merging = {set.is_weighted ? *config_.merge : Merge::kMax, *config_.min_weight, *config_.directed,
                   !*config_.keep_outliers};
    set_edges(data_, std::move(set), {copy_field(&DatabaseEdge::source), copy_field(&DatabaseEdge::target)});
    if (!data_.schema->has_times) return;
    std::vector<TimedEdge>& rows = data_.edge_set.rows;
    rows.reserve(edges_.size());
    for (const DatabaseEdge& edge : edges_)
      rows.push_back({edge.source, edge.target, std::fmax(get_time(edge), -INFINITY), 1});
    sort_edge_rows(rows);
  }

  std::vector<NodeId> copy_field(NodeId DatabaseEdge::* field) const {
    return {std::from_range, std::views::transform(edges_, field)};
  }

  std::shared_ptr<Dataset> make_records() {
    if (edges_.empty()) return nullptr;
    EdgeRecords& records = data_.records;
    records = {copy_field(&DatabaseEdge::source), copy_field(&DatabaseEdge::target),
               copy_field(&DatabaseEdge::relation)};
    std::vector<NodeId> table_rows = copy_field(&DatabaseEdge::row);
    std::vector<double> times;
    if (data_.schema->has_times)
      times.assign_range(
          std::views::transform(edges_, [&](const DatabaseEdge& edge) { return get_time(edge); }));
    edges_ = std::vector<DatabaseEdge>();
    trim_heap();
    const auto rows = std::make_shared<Dataset>(
        make_row_dataset(edge_table_.table == nullptr ? database_.name : edge_table_.table->table.name,
                         "edge", make_record_ids(records.size())));
    rows->node_times = std::move(times);
    rows->output_order = sequence(records.size());
    if (edge_table_.table != nullptr)
      std::ranges::stable_sort(rows->output_order, {}, [&](NodeId e) { return table_rows[e]; });
    rows->features.table_row = std::move(table_rows);
    records.rows = rows;
    return rows;
  }

  Database& database_;
  const EdgeTableKeys& edge_table_;
  const ReadConfig& config_;
  Dataset& data_;
  std::vector<DatabaseEdge> edges_;
};

}  // namespace

std::shared_ptr<Dataset> link_database_nodes(Database& database, const EdgeTableKeys& edges,
                                             const ReadConfig& config, Dataset& data, Reporter& reporter) {
  return DatabaseLinker(database, edges, config, data).link_nodes(reporter);
}

}  // namespace hiergraph
