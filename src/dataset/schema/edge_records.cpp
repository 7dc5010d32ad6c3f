#include "dataset/schema/edge_records.h"

#include <algorithm>
#include <compare>
#include <map>
#include <ranges>
#include <utility>

#include "core/parallel.h"
#include "dataset/node_types.h"
#include "dataset/schema/edge_labels.h"
#include "dataset/schema/endpoint_types.h"

namespace hiergraph {
namespace {

// The columns of the edge table with their roles.
auto zip_roles(Table& table, const ReadEdges& edges) {
  return std::views::zip(table.columns, edges.columns | std::views::transform(&ColumnUse::role));
}

class RecordReader {
 public:
  RecordReader(RawData& raw, const ReadEdges& edges, const ReadConfig& config, Dataset& data)
      : table_(raw.edges),
        edges_(edges),
        data_(data),
        needs_records_(config.edge_label.given()),
        features_(make_features(table_, raw.edge_categories, config, ColumnNumbers::kSkip)) {}

  void read_records() {
    const Column *label = find_column(ColumnRole::kLabel), *relation = find_column(ColumnRole::kRelation),
                 *weight = find_column(ColumnRole::kWeight);
    if (weight != nullptr && (!edges_.is_negative.empty() || features_.forced_types.contains(weight->name)))
      features_.table.columns.push_back(*weight);
    if (!data_.has_named_types && label == nullptr && relation == nullptr &&
        features_.table.columns.empty() && find_column(ColumnRole::kFeature) == nullptr &&
        find_column(ColumnRole::kSplit) == nullptr && !needs_records_)
      return;
    const std::vector<NodeId> relations = read_relations(relation);
    const std::vector<NodeId> order = sort_edges(relations);
    features_.table_row = edges_.rows.empty() ? order : select(edges_.rows, order);

    EdgeRecords& records = data_.records;
    records.sources = select(edges_.edges.sources, order);
    records.targets = select(edges_.edges.targets, order);
    if (!relations.empty()) records.relations = select(relations, order);
    if (weight != nullptr) records.weights = select(edges_.edges.weights, order);
    if (const std::vector<char> signs = find_signs(); !signs.empty())
      records.is_negative = select(signs, features_.table_row);
    records.rows = std::make_shared<Dataset>(make_rows_dataset(order, label));
    set_endpoint_types();
    if (relation != nullptr && data_.has_named_types && find_column(ColumnRole::kType) == nullptr)
      check_relation_names();
  }

 private:
  const Column* find_column(ColumnRole role) const {
    const auto found = std::ranges::find(edges_.columns, role, &ColumnUse::role);
    return found == edges_.columns.end() ? nullptr : &table_.columns[found - edges_.columns.begin()];
  }

  // Returns whether each row is negative, by its weight or else by the first feature column of signs.
  std::vector<char> find_signs() const {
    std::vector<char> is_negative = edges_.is_negative;
    for (const auto& [column, role] : zip_roles(table_, edges_)) {
      if (is_negative.empty() && role == ColumnRole::kFeature) is_negative = find_negative_signs(column);
    }
    return is_negative;
  }

  // Sets `data_.relations`, and returns the relation of each edge. An edge without a value in `column` has
  // the relation of its pair of node types.
  std::vector<NodeId> read_relations(const Column* column) {
    if (column == nullptr && !data_.has_named_types) return {};
    TypeValues values = column == nullptr ? TypeValues() : TypeValues(column->cells);
    const auto get_type = [&](NodeId v) { return data_.has_named_types ? data_.node_types[v] : NodeType{0}; };
    std::map<std::pair<NodeType, NodeType>, NodeId> value_of_pair;
    std::vector<NodeId> relations(edges_.edges.size());
    for (NodeId e = 0; e < edges_.edges.size(); ++e) {
      relations[e] = column == nullptr ? 0 : values.of_row[edges_.get_row(e)];
      if (relations[e] != 0) continue;
      const std::pair pair(get_type(edges_.edges.sources[e]), get_type(edges_.edges.targets[e]));
      const auto [entry, is_new] = value_of_pair.try_emplace(pair, static_cast<NodeId>(values.names.size()));
      if (is_new)
        values.names.push_back(data_.has_named_types ? make_relation_name(data_.node_sets[pair.first].name,
                                                                          data_.node_sets[pair.second].name)
                                                     : "untyped");
      relations[e] = entry->second;
    }
    std::vector<char> is_used(values.names.size());
    mark(relations, is_used);
    std::map<std::string, NodeId> index_of_name;
    for (const auto& [name, used] : std::views::zip(values.names, is_used)) {
      if (used != 0) index_of_name.emplace(name, 0);
    }
    for (auto& [name, index] : index_of_name) {
      index = static_cast<NodeId>(data_.relations.size());
      data_.relations.push_back({name});
    }
    std::vector<NodeId> indices;
    indices.reserve(values.names.size());
    for (const std::string& name : values.names) indices.push_back(index_of_name[name]);
    renumber(relations, indices);
    return relations;
  }

  void set_endpoint_types() {
    const EdgeRecords& records = data_.records;
    std::vector<bool> is_seen(data_.relations.size());
    for (const auto [source, target, r] :
         std::views::zip(records.sources, records.targets, records.relations)) {
      Relation& relation = data_.relations[r];
      for (const auto& [type, v] :
           {std::pair(&relation.source_type, source), {&relation.target_type, target}})
        *type = !is_seen[r] || *type == data_.node_types[v] ? data_.node_types[v] : 0;
      is_seen[r] = true;
    }
  }

  // Throws InputError if a relation is named after two node types, and one of its edges joins others.
  void check_relation_names() const {
    const std::vector<std::string> type_names = list_type_names(data_);
    std::vector<TypePair> named_types;
    named_types.reserve(data_.relations.size());
    for (const Relation& relation : data_.relations)
      named_types.push_back(parse_relation_name(relation.name, type_names));
    const EdgeRecords& records = data_.records;
    for (NodeId e = 0; e < records.size(); ++e) {
      const NodeId source = records.sources[e], target = records.targets[e];
      const TypePair expected = named_types[records.relations[e]],
                     actual{data_.node_types[source], data_.node_types[target]};
      if (expected[0] == 0 || std::ranges::contains(actual, 0) ||
          std::ranges::is_permutation(actual, expected))
        continue;
      refuse(
          "{}, line {}: the relation {} joins the types {} and {}, but {} is of type {} and {} of type {}; "
          "correct the edge, or rename the relation",
          table_.name, table_.line(records.rows->features.table_row[e]),
          quote(data_.relations[records.relations[e]].name), quote(type_names[expected[0]]),
          quote(type_names[expected[1]]), quote(data_.id(source)), quote(type_names[actual[0]]),
          quote(data_.id(target)), quote(type_names[actual[1]]));
    }
  }

  // Returns the edges in the order of `EdgeRecords`.
  std::vector<NodeId> sort_edges(std::span<const NodeId> relations) const {
    std::vector<const Column*> columns;
    for (const ColumnRole role : {ColumnRole::kTime, ColumnRole::kWeight, ColumnRole::kFeature,
                                  ColumnRole::kSplit, ColumnRole::kLabel}) {
      const auto first = std::ssize(columns);
      for (const auto& [column, column_role] : zip_roles(table_, edges_)) {
        if (column_role == role) columns.push_back(&column);
      }
      std::ranges::sort(columns | std::views::drop(first), {}, &Column::name);
    }
    const auto is_before = [&](NodeId a, NodeId b) {
      std::strong_ordering order = edges_.edges.targets[a] <=> edges_.edges.targets[b];
      if (std::is_eq(order) && !relations.empty()) order = relations[a] <=> relations[b];
      for (auto column = columns.begin(); std::is_eq(order) && column != columns.end(); ++column)
        order = (*column)->cells[edges_.get_row(a)] <=> (*column)->cells[edges_.get_row(b)];
      return std::is_eq(order) ? a < b : std::is_lt(order);
    };
    SparseMatrix by_source = members_of(edges_.edges.sources, data_.ids.size());
    parallel_ranges(by_source.rows(), 1024, [&](Index begin, Index end) {
      for (Index v = begin; v < end; ++v)
        std::ranges::sort(std::span(by_source.indices).subspan(by_source.offsets[v], by_source.row_size(v)),
                          is_before);
    });
    return std::move(by_source.indices);
  }

  Dataset make_rows_dataset(std::span<const NodeId> order, const Column* label) {
    const auto count = static_cast<NodeId>(order.size());
    Dataset rows = make_row_dataset(table_.name, "edge", make_record_ids(count));
    rows.output_order = positions_in(order, count);
    if (!edges_.times.empty()) rows.node_times = select(edges_.times, order);

    Table splits{table_.name, {}, table_.header, table_.delimiter, table_.line_jumps};
    for (const auto& [column, role] : zip_roles(table_, edges_)) {
      if (role == ColumnRole::kSplit) splits.columns.push_back(std::exchange(column, {}));
      if (role == ColumnRole::kFeature) add_feature_column(features_, std::exchange(column, {}));
    }
    if (label != nullptr) {
      rows.labels =
          read_labels(table_, *label, positions_in(features_.table_row, label->cells.size()), count);
    }
    if (!splits.columns.empty()) {
      SplitColumns columns(splits, ReadConfig(), {});
      if (columns.empty()) columns.names = splits.columns.data();
      rows.split = columns.read_split(splits, positions_in(features_.table_row, splits.rows()), count);
    }
    rows.features = std::move(features_);
    return rows;
  }

  Table& table_;
  const ReadEdges& edges_;
  Dataset& data_;
  bool needs_records_;  // a model of edges predicts for them, even if they have no other column
  NodeFeatures features_;
};

}  // namespace

void read_edge_records(RawData& raw, const ReadEdges& edges, const ReadConfig& config, Dataset& data) {
  RecordReader(raw, edges, config, data).read_records();
}

}  // namespace hiergraph
