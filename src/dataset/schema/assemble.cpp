#include "dataset/schema/assemble.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "dataset/schema/apoc_export.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/column_options.h"
#include "dataset/schema/edge_attributes.h"
#include "dataset/schema/edge_records.h"
#include "dataset/schema/edge_table.h"
#include "dataset/schema/endpoint_types.h"
#include "dataset/schema/graph_membership.h"
#include "dataset/schema/node_join.h"
#include "dataset/schema/node_table.h"
#include "dataset/schema/sides.h"
#include "dataset/schema/type_columns.h"
#include "dataset/snapshot.h"
#include "table/column_index.h"
#include "table/times.h"

namespace hiergraph {
namespace {

// Returns each node's row, or kNone. A row's node may be kNone.
std::vector<NodeId> invert_rows(std::span<const NodeId> node_of_row, Index node_count) {
  std::vector<NodeId> rows = positions_in({}, node_count);
  for (NodeId row = 0; row < std::ssize(node_of_row); ++row) {
    if (node_of_row[row] != kNone) rows[node_of_row[row]] = row;
  }
  return rows;
}

// Nodes are numbered as they first come until `sort_nodes`, and by their sorted ids after it.
class Assembler {
 public:
  Assembler(RawData raw, const ReadConfig& config, const ReadConfig& required, Reporter& reporter)
      : raw_(std::move(raw)), config_(config), required_(required), reporter_(reporter) {
    if (raw_.sides > 0 && !config_.sides.given()) config_.sides = raw_.sides;
  }

  Dataset run() {
    data_.name = raw_.name;
    separate_apoc_nodes(raw_);
    unset_inapplicable_endpoints(raw_.edges, required_, config_);
    if (raw_.labels && labels_are_of_graphs()) raw_.graph_labels = std::exchange(raw_.labels, std::nullopt);
    for (std::optional<Table>* table : {&raw_.nodes, &raw_.labels}) {
      if (*table) settle_node_header(**table, raw_.edges, reporter_);
    }
    if (raw_.graphs && raw_.graphs->header == Header::kUnsure) raw_.graphs->header = Header::kAbsent;
    check_named_columns(raw_, required_);
    if (const Column* label = find_label_of_edges(raw_, config_);
        label != nullptr && config_.label.given() && !config_.edge_label.given())
      config_.edge_label = config_.label;
    if (!raw_.nodes && raw_.matrix_name.empty()) raw_.nodes = list_typed_endpoints(raw_.edges, config_);
    if (raw_.nodes) find_node_columns();
    scope_ids_if_they_repeat();
    if (raw_.nodes && node_columns_->type != nullptr) append_types_if_ids_repeat();
    edges_ = read_edges(raw_, config_, get_listed_ids(), reporter_);
    data_.columns = edges_.columns;
    release_edge_columns();

    if (raw_.nodes || raw_.labels || !raw_.matrix_name.empty()) {
      NodeJoiner joiner(edges_, raw_.edges.name, config_, reporter_);
      if (raw_.replaced_nodes) join_replaced_nodes(joiner);
      if (raw_.nodes) join_node_table(joiner);
      if (!raw_.matrix_name.empty() && matrix_nodes_.empty()) join_matrix(joiner.keys());
      if (raw_.labels) join_label_table(joiner);
      joiner.return_keys();
    }
    if (edges_.keys.empty()) refuse("{}: there are no nodes and no edges", raw_.name);
    sort_nodes();
    read_edge_records(raw_, edges_, config_, data_);
    keep_only_the_graph_column();
    trim_heap();
    make_graph();
    if (raw_.labels) {
      data_.labels = read_labels(*raw_.labels, *label_column_, label_nodes_, data_.node_count());
      if (!label_split_.empty())
        data_.split = label_split_.read_split(*raw_.labels, label_nodes_, data_.node_count());
    }
    make_collection();
    if (raw_.nodes) read_node_table();
    // Rows that are added later need the date order of the edges, but date features may have their own.
    const bool keeps_date_order = edges_.date_order != DateOrder::kInferred &&
                                  std::ranges::none_of(data_.features.table.columns, DateColumn::is_likely);
    split_features_by_type(data_, std::move(raw_.type_matrices));
    if (keeps_date_order) data_.features.date_order = edges_.date_order;
    return std::move(data_);
  }

 private:
  void find_node_columns() {
    ReadConfig local = config_;
    if (raw_.labels && raw_.nodes->find(*config_.label) == nullptr) local.label = ReadConfig().label;
    const auto is_label = [](const std::string& name) { return canonical_name(name) == "label"; };
    if (raw_.graphs && !local.label.given() && std::ranges::any_of(list_items(*config_.categories), is_label))
      local.label = "";
    if (const Column* ids = find_endpoint_id_column(*raw_.nodes, raw_.edges, config_)) local.id = ids->name;
    node_columns_.emplace(*raw_.nodes, local);
    node_columns_->type = find_node_type_column(raw_, *node_columns_, config_);
  }

  ListedIds get_listed_ids() const { return raw_.nodes ? ListedIds(node_columns_->id->cells) : ListedIds(); }

  // With --sides 2 on this command line, a column named "side" must hold sides. Otherwise its values decide.
  const Column* choose_side_column(const Table& table) const {
    if (*required_.sides == 2 || raw_.sides == 2) return table.find(kSideNames);
    return edges_.sides.empty() && *config_.sides != 2 ? nullptr : find_side_column(table);
  }

  bool labels_are_of_graphs() const {
    const Table& table = *raw_.labels;
    const Column* ids = config_.id.given() ? table.find(*config_.id) : table.find(kIdNames);
    return ids == nullptr && graph_column(table, config_) != nullptr;
  }

  // An edge table's graph column counts, unless there is a node table without one.
  const Column* graphs_of_edges() const {
    const bool agrees = !raw_.nodes || node_columns_->graph != nullptr || raw_.graphs || raw_.graph_labels;
    return agrees && raw_.edges.columns.size() > 2 && !parse_number(*config_.graph)
               ? graph_column(raw_.edges, config_)
               : nullptr;
  }

  // Scoped ids would be different evidence for the endpoints.
  void pin_endpoints(const EdgeColumns& columns) {
    if (columns.source->name.empty() || columns.target->name.empty()) return;
    config_.source = columns.source->name;
    config_.target = columns.target->name;
  }

  void append_types_if_ids_repeat() {
    if (raw_.edges.columns.size() < 2) return;
    const bool has_type_columns = raw_.edges.find(kSourceTypeNames) != nullptr;
    const bool do_ids_repeat =
        (has_type_columns || find_side_column(*raw_.nodes) == nullptr) &&
        ids_repeat_between_graphs(std::array{std::pair(node_columns_->id, node_columns_->type)});
    if (!do_ids_repeat && !has_type_columns) return;
    settle_edge_header(raw_.edges, get_listed_ids(), reporter_);
    const EdgeColumns edge_columns(raw_.edges, config_, get_listed_ids());
    if (!do_ids_repeat) return check_endpoint_type_columns(raw_, edge_columns, *node_columns_);
    pin_endpoints(edge_columns);
    append_types_to_ids(raw_, edge_columns, *node_columns_, config_);
    has_typed_keys_ = true;
    if (*config_.sides == 2) config_.sides = ReadConfig().sides;  // the types separate the ids
  }

  void scope_ids_if_they_repeat() {
    const Column* graphs = graphs_of_edges();
    if (graphs == nullptr) return;
    const EdgeColumns edge_columns(raw_.edges, config_, get_listed_ids());
    const Column *sources = edge_columns.source, *targets = edge_columns.target;
    std::vector<std::pair<const Column*, const Column*>> columns{{sources, graphs}, {targets, graphs}};
    if (raw_.nodes && node_columns_->graph != nullptr)
      columns.emplace_back(node_columns_->id, node_columns_->graph);
    has_scoped_ids_ = ids_repeat_between_graphs(columns);
    if (!has_scoped_ids_) return;
    pin_endpoints(edge_columns);
    for (const Column* ids : {sources, targets}) scope_ids(raw_.edges, *ids, *graphs);
    for (std::optional<Table>* table : {&raw_.nodes, &raw_.labels}) {
      if (!*table) continue;
      const NodeColumns own(**table, config_);
      if (own.graph == nullptr)
        refuse("{} needs a column 'graph', since the graphs of {} have ids in common", (*table)->name,
               raw_.edges.name);
      scope_ids(**table, *own.id, *own.graph);
    }
  }

  // Frees the cells that neither the edge records nor a multi-graph dataset need.
  void release_edge_columns() {
    using enum ColumnRole;
    if (const Column* graphs = graphs_of_edges())
      data_.columns[graphs - raw_.edges.columns.data()].role = kGraph;
    for (auto&& [column, use] : std::views::zip(raw_.edges.columns, data_.columns)) {
      if (std::ranges::contains(std::array{kSource, kTarget, kUnused, kUnusedTime, kIgnored, kEdgeIndicator},
                                use.role))
        column.cells = {};
    }
  }

  void keep_only_the_graph_column() {
    std::vector<Column> kept;
    for (auto&& [column, use] : std::views::zip(raw_.edges.columns, data_.columns)) {
      if (use.role == ColumnRole::kGraph) kept.push_back(std::move(column));
    }
    raw_.edges.columns = std::move(kept);
  }

  void make_collection() {
    std::vector<Membership> memberships;
    if (raw_.nodes && node_columns_->graph != nullptr)
      memberships.push_back({*raw_.nodes, *node_columns_->graph, table_nodes_});
    if (!raw_.edges.columns.empty() && edges_.row_sources.empty()) {
      memberships.push_back({raw_.edges, raw_.edges.columns[0], edges_.edges.sources});
    } else if (!raw_.edges.columns.empty()) {
      for (const std::vector<NodeId>* nodes : {&edges_.row_sources, &edges_.row_targets})
        memberships.push_back({raw_.edges, raw_.edges.columns[0], *nodes});
    }
    if (!memberships.empty()) {
      add_graphs(data_, memberships, raw_, config_, reporter_);
    } else if (raw_.graphs || raw_.graph_labels) {
      refuse(
          "{} is about graphs, but nothing says which graph a node is in; add a column 'graph' to the node "
          "or edge table",
          (raw_.graphs ? raw_.graphs : raw_.graph_labels)->name);
    }
  }

  void join_replaced_nodes(NodeJoiner& joiner) {
    Table& table = *raw_.replaced_nodes;
    const std::vector<NodeId> nodes = joiner.join_table(table, table.columns[0], choose_side_column(table));
    if (raw_.matrix_follows_replaced && !raw_.matrix_name.empty()) matrix_nodes_ = nodes;
    if (table.columns.size() > 1)
      reporter_.notice("{} replaces the node attributes of {}", raw_.nodes->name, table.name);
  }

  void join_node_table(NodeJoiner& joiner) {
    Table& table = *raw_.nodes;
    const Interner& keys = joiner.keys();
    if (const Index last = table.rows() - 1;
        last > 0 && table.columns.size() > 1 && keys.find(node_columns_->id->cells[last]) == kNone) {
      if (is_totals_caption(node_columns_->id->cells[last]))
        refuse("{}, line {}: this looks like a row of totals; remove it or, if it is a node, move it up",
               table.name, table.line(last));
    }
    node_columns_->side = choose_side_column(table);
    if (node_columns_->side == node_columns_->label) node_columns_->side = nullptr;
    table_nodes_ = joiner.join_table(table, *node_columns_->id, node_columns_->side);
    const std::vector<NodeId> row_of = unique_rows(table, *node_columns_->id, table_nodes_, keys.size());
    if (const Index absent_count = std::ranges::count(row_of, kNone); absent_count > 0) {
      const Index example = std::ranges::find(row_of, kNone) - row_of.begin();
      const bool has_attributes = std::ssize(table.columns) > (node_columns_->side == nullptr ? 1 : 2);
      reporter_.notice(
          "{} lacks {} of the edge table, such as {}; {}", table.name, counted(absent_count, "node"),
          quote(get_id(keys.strings()[example])),
          has_attributes ? "they get no features and no label from it" : "they remain in the graph");
    }
  }

  // The label table gives the split unless the node table does.
  void find_label_columns(const Table& table, const Column* ids, const Column* side_column,
                          const Column* type_column) {
    label_column_ =
        config_.label.given() ? &table.require(*config_.label, "--label") : table.find(kLabelNames);
    const auto ignored = find_ignored_columns(table, *config_.ignore, ColumnNumbers::kSkip);
    ReadConfig local = config_;
    // A number counts the node table's columns.
    if (raw_.nodes && parse_number(*local.split)) local.split = "";
    label_split_ = SplitColumns(table, local, ignored);
    if (table.header == Header::kAbsent && table.columns.size() == 3 && label_split_.empty() &&
        holds_split_names(table.columns[2]))
      label_split_.names = &table.columns[2];
    std::vector<const Column*> others;
    for (const Column& column : table.columns) {
      if (&column != ids && &column != side_column && &column != type_column &&
          !label_split_.contains(&column) && !ignored.contains(&column))
        others.push_back(&column);
    }
    if (label_column_ == nullptr && table.columns.size() == 2)
      label_column_ = &table.columns[ids == table.columns.data() ? 1 : 0];
    if (label_column_ == nullptr && others.size() == 1) label_column_ = others[0];
    if (label_column_ == nullptr || label_column_ == ids) {
      refuse("{}: a label table needs a column of ids and one of labels; name them with --id and --label",
             table.name);
    }
    if (label_split_.contains(label_column_)) {
      label_split_ = {};
    } else if (!label_split_.empty() && raw_.nodes && !node_columns_->split.empty()) {
      reporter_.notice("{}: its split is not used, since {} has one", table.name, raw_.nodes->name);
      label_split_ = {};
    }
    std::vector<std::string_view> unused_names;
    const Column* graphs = has_scoped_ids_ ? graph_column(table, config_) : nullptr;
    for (const Column* column : others) {
      if (column != label_column_ && column != graphs && !column->name.empty())
        unused_names.push_back(column->name);
    }
    warn_about_unused_names(table, unused_names, "features come from the node table only", reporter_);
  }

  void join_label_table(NodeJoiner& joiner) {
    Table& table = *raw_.labels;
    const Column* ids = config_.id.given() ? table.find(*config_.id) : nullptr;
    if (ids == nullptr) ids = table.find(kIdNames);
    if (ids == nullptr && !table.columns.empty()) ids = table.columns.data();
    const Column* side_column = choose_side_column(table);
    const Column* type_column = raw_.nodes && node_columns_->type != nullptr
                                    ? find_label_type_column(table, node_columns_->type->name, config_)
                                    : nullptr;
    find_label_columns(table, ids, side_column, type_column);
    for (const Column& column : table.columns) {
      data_.columns.push_back({table.name, column.name,
                               &column == ids                   ? ColumnRole::kId
                               : &column == label_column_       ? ColumnRole::kLabel
                               : &column == side_column         ? ColumnRole::kSide
                               : &column == type_column         ? ColumnRole::kType
                               : label_split_.contains(&column) ? ColumnRole::kSplit
                                                                : ColumnRole::kUnused});
    }
    const Interner& keys = joiner.keys();
    const NodeId known_count = keys.size();
    label_nodes_ = joiner.join_table(table, *ids, side_column == label_column_ ? nullptr : side_column);
    if (keys.size() > known_count) {
      reporter_.notice("{} adds {} with no edges, such as {}", table.name,
                       counted(keys.size() - known_count, "node"),
                       quote(get_id(keys.strings()[known_count])));
    }
  }

  void join_matrix(Interner& keys) {
    const Index rows = row_count(raw_.matrix);
    if (raw_.nodes) {
      if (rows != raw_.nodes->rows()) {
        refuse("{} has {}, but {} has {}; they must have one each for every node", raw_.matrix_name,
               counted(rows, "row"), raw_.nodes->name, with_commas(raw_.nodes->rows()));
      }
      matrix_nodes_ = table_nodes_;
      return;
    }
    const NodeId known = keys.size();
    const Index first = keys.find("0") == kNone && keys.find(std::to_string(rows)) != kNone ? 1 : 0;
    std::vector<bool> has_row(known);
    for (Index row = 0; row < rows; ++row) {
      matrix_nodes_.push_back(keys.add(std::to_string(first + row)));
      if (matrix_nodes_.back() < known) has_row[matrix_nodes_.back()] = true;
    }
    if (const auto lacking = std::find(has_row.begin(), has_row.end(), false); lacking != has_row.end()) {
      refuse(
          "{} has {} for {}, and none for the id {}. Row i belongs to id i, or to row i of a node table "
          "(--nodes FILE)",
          raw_.matrix_name, counted(rows, "row"), counted(known, "node"),
          quote(keys.strings()[lacking - has_row.begin()]));
    }
    if (rows > known) {
      reporter_.notice("{} has {} for the {} of the edge table; the others become nodes with no edges",
                       raw_.matrix_name, counted(rows, "row"), counted(known, "node"));
    }
  }

  void sort_nodes() {
    const auto count = static_cast<NodeId>(edges_.keys.size());
    const std::vector<NodeId> order = sorted_order(edges_.keys);
    if (!std::ranges::is_sorted(order)) {
      edges_.keys = Strings::generate(count, [&](Index i) { return edges_.keys[order[i]]; });
      const std::vector<NodeId> number = positions_in(order, count);
      for (auto* nodes : {&edges_.edges.sources, &edges_.edges.targets}) renumber(*nodes, number);
      for (auto* nodes :
           {&edges_.row_sources, &edges_.row_targets, &table_nodes_, &label_nodes_, &matrix_nodes_})
        renumber_nodes(*nodes, number);
    }
    data_.features.table_row = invert_rows(table_nodes_, count);
    set_sides(order);
    if (raw_.nodes && node_columns_->type != nullptr) set_node_types();
    set_ids(std::exchange(edges_.keys, {}));
    data_.features.matrix_row = invert_rows(matrix_nodes_, count);
    data_.features.matrix = std::move(raw_.matrix);
    data_.output_order = in_table_order(table_nodes_, data_.features.table_row);
  }

  void set_ids(Strings keys) {
    for (Index v = 0; v < keys.size() && has_scoped_ids_; ++v)
      data_.id_scopes.push_back(get_id(keys[v].substr(std::min(get_id(keys[v]).size() + 1, keys[v].size()))));
    data_.ids = has_scoped_ids_ || has_typed_keys_ || edges_.shared_ids
                    ? Strings::generate(keys.size(), [&](Index v) { return get_id(keys[v]); })
                    : std::move(keys);
  }

  // Node i had the number `order[i]` before sorting.
  void set_sides(std::span<const NodeId> order) {
    if (!edges_.sides.empty())
      data_.node_sets = {{}, {"source"}, {"target", edges_.shared_ids ? target_key("") : ""}};
    std::vector<NodeType> types(order.size());
    for (std::size_t v = 0; v < order.size(); ++v) {
      if (order[v] < std::ssize(edges_.sides)) types[v] = std::to_underlying(edges_.sides[order[v]]);
    }
    for (std::size_t v = 0; v < types.size() && !edges_.sides.empty(); ++v)
      data_.sides.push_back(static_cast<Side>(types[v]));
    data_.set_node_types(std::move(types));
  }

  // A typed key also gives the type of a node that the node table lacks.
  void set_node_types() {
    const Strings& keys = edges_.keys;
    const auto get_key_type = [&](Index v) {
      const bool has_type = std::ranges::count(keys[v], '\0') > (has_scoped_ids_ ? 1 : 0);
      return has_type ? keys[v].substr(keys[v].rfind('\0') + 1) : "";
    };
    const TypeValues types(has_typed_keys_ ? Cells::generate(keys.size(), get_key_type)
                                           : node_columns_->type->cells);
    std::vector<NodeType> node_types =
        assign_node_types(types, has_typed_keys_ ? sequence(keys.size()) : table_nodes_, keys.size());
    if (!has_typed_keys_) infer_missing_types(raw_.edges, edges_, data_.features.table_row, node_types);
    const bool is_required = config_.node_type.given() || raw_.has_declared_types ||
                             !raw_.type_matrices.empty() || has_typed_keys_;
    if (!set_named_types(data_, *raw_.nodes, types.names, std::move(node_types), is_required))
      node_columns_->type = nullptr;
    for (NodeSet& set : data_.node_sets) {
      if (has_typed_keys_ && !set.name.empty()) set.key_suffix = '\0' + set.name;
    }
  }

  // Returns the type that all nodes of `side` have and no others, or 0.
  NodeType find_side_type(Side side) const {
    if (!data_.has_named_types) return data_.sides.empty() ? 0 : std::to_underlying(side);
    const auto first = std::ranges::find(data_.sides, side);
    if (first == data_.sides.end()) return 0;
    const NodeType type = data_.node_types[first - data_.sides.begin()];
    for (const auto [node_side, node_type] : std::views::zip(data_.sides, data_.node_types)) {
      if (node_side != Side::kUnknown && (node_side == side) != (node_type == type)) return 0;
    }
    return type;
  }

  void make_graph() {
    const bool has_weights = !edges_.edges.weights.empty();
    const NodeType source_type = find_side_type(Side::kSource), target_type = find_side_type(Side::kTarget);
    EdgeSet set{.source_type = target_type == 0 ? NodeType{0} : source_type,
                .target_type = source_type == 0 ? NodeType{0} : target_type,
                .is_weighted = has_weights || (config_.merge.given() && *config_.merge != Merge::kMax)};
    data_.features.keeps_outliers = *config_.keep_outliers;
    set.merging = {set.is_weighted ? *config_.merge : Merge::kMax, *config_.min_weight, *config_.directed,
                   !*config_.keep_outliers};
    EdgeList& edges = edges_.edges;
    for (Index e = 0; e < edges.size() && config_.time.given(); ++e) {
      const bool has_time = !edges_.times.empty() && !std::isnan(edges_.times[e]);
      set.rows.push_back({edges.sources[e], edges.targets[e], has_time ? edges_.times[e] : -INFINITY,
                          has_weights ? edges.weights[e] : 1});
    }
    sort_edge_rows(set.rows);
    // The sources are still needed where the edge table names graphs.
    set_edges(data_, std::move(set), raw_.edges.columns.empty() ? std::move(edges) : EdgeList(edges));

    if (const EdgeList& capped = data_.edges().merge_counts.capped; capped.size() > 0) {
      reporter_.notice(
          "{}: the weight of {}, such as {} from {} to {}, would outweigh the rest of the graph, and is "
          "capped at the largest other weight; --keep-outliers keeps it",
          raw_.edges.name, counted(capped.size(), "edge"), capped.weights[0],
          quote(data_.id(capped.sources[0])), quote(data_.id(capped.targets[0])));
    }
  }

  void read_node_table() {
    Table& table = *raw_.nodes;
    const NodeColumns& columns = *node_columns_;
    if (columns.label != nullptr && !raw_.labels)
      data_.labels = read_labels(table, *columns.label, table_nodes_, data_.node_count());
    if (!columns.split.empty())
      data_.split = columns.split.read_split(table, table_nodes_, data_.node_count());
    if (!columns.split.unused_masks.empty()) {
      const Column* example = std::ranges::min(columns.split.unused_masks);
      reporter_.notice("{}: further masks, such as {}, are not used; --split chooses one", table.name,
                       quote(example->name));
    }
    if (columns.label != nullptr && raw_.labels)
      reporter_.notice("{} replaces the labels of {}", raw_.labels->name, table.name);
    if (columns.group != nullptr)
      data_.split_groups = read_split_groups(*columns.group, data_.features.table_row);
    if (columns.time != nullptr)
      data_.node_times = read_node_times(table, *columns.time, data_.features.table_row, config_);
    NodeFeatures features = make_features(table, raw_.categories, config_, ColumnNumbers::kResolve);
    for (Column& column : table.columns) {
      const bool is_replaced_label =
          raw_.labels &&
          (&column == columns.label || (&column != columns.id && table.header == Header::kPresent &&
                                        lower_case(column.name) == lower_case(label_column_->name)));
      ColumnRole role = is_replaced_label ? ColumnRole::kUnused : columns.role_of(column);
      if (role == ColumnRole::kFeature && std::ranges::contains(raw_.never_features, column.name))
        role = ColumnRole::kUnused;
      if (role != ColumnRole::kFeature) {
        data_.columns.push_back({table.name, column.name, role});
        continue;
      }
      const std::size_t first = features.table.columns.size();
      if (data_.has_named_types) {
        features.table.columns.push_back(std::move(column));  // each type expands its own vectors
      } else {
        add_feature_column(features, std::move(column));
      }
      for (const Column& feature : std::span(features.table.columns).subspan(first))
        data_.columns.push_back({table.name, feature.name, role});
    }
    data_.features.table = std::move(features.table);
    data_.features.forced_types = std::move(features.forced_types);
    data_.features.date_order = features.date_order;
  }

  RawData raw_;
  ReadConfig config_;
  const ReadConfig& required_;
  Reporter& reporter_;
  std::optional<NodeColumns> node_columns_;
  const Column* label_column_ = nullptr;
  SplitColumns label_split_;
  ReadEdges edges_;
  std::vector<NodeId> table_nodes_, label_nodes_, matrix_nodes_;  // the node of each row
  bool has_scoped_ids_ = false, has_typed_keys_ = false;
  Dataset data_;
};

}  // namespace

Dataset assemble(RawData raw, const ReadConfig& config, const ReadConfig& required, Reporter& reporter) {
  Dataset data = Assembler(std::move(raw), config, required, reporter).run();
  trim_heap();
  return data;
}

}  // namespace hiergraph
