#include "dataset/schema/graph_membership.h"

#include <algorithm>
#include <utility>

#include "dataset/collection.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/edge_attributes.h"
#include "dataset/schema/ids.h"
#include "dataset/schema/node_table.h"
#include "table/column_index.h"

namespace hiergraph {
namespace {

// Each node's graph, as a number in `names`.
std::vector<NodeId> graph_of_each(const Dataset& data, std::span<const Membership> memberships,
                                  Interner& names, Reporter& reporter) {
  const Partition components = connected_components(data.graph);
  std::vector<NodeId> witness(components.count, kNone),
      graph_of(components.count, kNone);  // of each component
  for (const Membership& rows : memberships) {
    for (Index row = 0; row < rows.table.rows(); ++row) {
      if (rows.node_of_row[row] == kNone) continue;
      const std::string_view name = rows.graphs.cells[row];
      if (name.empty()) refuse("{}: the graph is blank; fill it in", rows.table.where(row, rows.graphs));
      const NodeId v = rows.node_of_row[row], component = components.group_of[v];
      if (witness[component] == kNone) {
        witness[component] = v;
        graph_of[component] = names.add(name);
      } else if (const std::string_view other = names.strings()[graph_of[component]]; name != other) {
        refuse(
            "{}: {} is in graph {}, but edges connect it to {} in graph {}. Give the edge table a column "
            "'graph' too if each graph has its own ids, or pass --ignore {} if this is one graph",
            rows.table.where(row, rows.graphs), quote(data.id(v)), quote(name),
            quote(data.id(witness[component])), quote(other), quote(rows.graphs.name));
      }
    }
  }
  const NodeId named = names.size();
  for (NodeId v = 0; v < data.node_count(); ++v) {
    if (NodeId& graph = graph_of[components.group_of[v]]; graph == kNone)
      graph = names.add(fmt::format("({})", data.id(v)));
  }
  if (names.size() > named) {
    reporter.notice("no row says which graph some nodes are in, so they make {} of their own, such as {}",
                    counted(names.size() - named, "graph"), quote(names.strings()[named]));
  }
  return select(graph_of, components.group_of);
}

// A table of graphs is read like one of nodes, with the graph as the id.
NodeColumns graph_table_columns(const Table& table, const ReadConfig& config) {
  ReadConfig own = config;
  own.id = ReadConfig().id;
  own.graph = "";
  if (const Column* names = graph_column(table, config)) own.id = names->name;
  return {table, own};
}

// The graph of each row, or kNone. Refuses a table that names other graphs than the nodes do.
std::vector<NodeId> join(const Table& table, const Column& column, const Interner& names,
                         Reporter& reporter) {
  std::vector<NodeId> graphs;
  for (Index row = 0; row < table.rows(); ++row) {
    if (column.cells[row].empty()) refuse("{}: the graph is blank; fill it in", table.where(row, column));
    graphs.push_back(names.find(column.cells[row]));
    if (const auto spelling = parse_integer_spelling(column.cells[row]); spelling && graphs.back() == kNone)
      graphs.back() = names.find(spelling->key);
  }
  const Index unknown = std::ranges::count(graphs, kNone);
  if (unknown == 0) return graphs;
  const std::string example = quote(column.cells[std::ranges::find(graphs, kNone) - graphs.begin()]);
  if (2 * (table.rows() - unknown) < std::min<Index>(names.size(), table.rows())) {
    refuse(
        "{} names graphs like {}, but the nodes are in graphs like {}; use the same names in both, or choose "
        "the column with --graph",
        table.name, example, quote(names.strings()[0]));
  }
  reporter.notice("{}: {} with no nodes, such as {}, left out", table.name, counted(unknown, "graph"),
                  example);
  return graphs;
}

// Returns why `column` of the graph table is not a feature by default, or nullptr if it is one.
const char* find_exclusion_reason(const Column& column) {
  const std::string name = canonical_name(column.name);
  if (std::ranges::contains(kLabelNames, name)) return "it is named like a label";
  if (std::ranges::contains(kSplitNames, name)) return "it is named like a split";
  return is_identifier_column(column) ? "it holds ids" : nullptr;
}

// The labels of a label table replace any column of the graph table that has the same name.
bool is_graph_feature(const Column& column, const NodeFeatures& features, const RawData& raw,
                      const ReadConfig& config, Reporter& reporter) {
  if (raw.graph_columns_are_labels) return false;
  const Column* label = raw.graph_labels ? graph_table_columns(*raw.graph_labels, config).label : nullptr;
  if (label != nullptr && lower_case(label->name) == lower_case(column.name)) return false;
  if (raw.is_for_saved_model || features.forced_types.contains(column.name)) return true;
  const char* reason = find_exclusion_reason(column);
  if (reason != nullptr) {
    reporter.notice("{}: the column {} is left out, because {}; --numbers or --categories would keep it",
                    features.table.name, quote(column.name), reason);
  }
  return reason == nullptr;
}

void warn_about_absent_graphs(const Dataset& graphs, Reporter& reporter) {
  const std::vector<NodeId>& rows = graphs.features.table_row;
  const Index absent_count = std::ranges::count(rows, kNone);
  if (absent_count == 0 || graphs.features.table.columns.empty()) return;
  reporter.notice("{} has no row for {}, such as {}; its columns are treated as missing there",
                  graphs.features.table.name, counted(absent_count, "graph"),
                  quote(graphs.id(static_cast<NodeId>(std::ranges::find(rows, kNone) - rows.begin()))));
}

}  // namespace

const Column* graph_column(const Table& table, const ReadConfig& config) {
  const Column* found = config.graph.given() ? table.find(*config.graph) : table.find(kGraphNames);
  return found == nullptr || find_ignored_columns(table, *config.ignore, ColumnNumbers::kSkip).contains(found)
             ? nullptr
             : found;
}

void scope_ids(Table& table, const Column& ids, const Column& graphs) {
  table.get_cells(ids) = Cells::generate(table.rows(), [&](Index row) {
    return ids.cells[row].empty() ? "" : std::string(ids.cells[row]) + '\0' + std::string(graphs.cells[row]);
  });
}

bool ids_repeat_between_graphs(std::span<const std::pair<const Column*, const Column*>> columns) {
  Interner seen;
  std::vector<std::string_view> graph_of;
  for (const auto& [ids, graphs] : columns) {
    for (Index row = 0; row < ids->cells.size(); ++row) {
      if (is_missing_id(ids->cells[row]) || is_word_marker(ids->cells[row])) continue;
      const NodeId v = seen.add(ids->cells[row]);
      if (v == std::ssize(graph_of)) graph_of.push_back(graphs->cells[row]);
      if (graph_of[v] != graphs->cells[row]) return true;
    }
  }
  return false;
}

void add_graphs(Dataset& data, std::span<const Membership> memberships, const RawData& raw,
                const ReadConfig& config, Reporter& reporter) {
  Interner seen;
  const std::vector<NodeId> graph_of = graph_of_each(data, memberships, seen, reporter);
  const std::vector<NodeId> order = sorted_order(seen.strings()), number = positions_in(order, seen.size());
  data.graphs = {select(number, graph_of), seen.size()};
  Interner names;
  for (const NodeId g : order) names.add(seen.strings()[g]);
  Dataset graphs = make_graph_rows(data.name, names.strings());
  graphs.output_order = number;  // as they first came
  graphs.features.table_row.assign(names.size(), kNone);

  for (const std::optional<Table>* part : {&raw.graphs, &raw.graph_labels}) {
    if (!*part) continue;
    const Table& table = **part;
    const NodeColumns columns = graph_table_columns(table, config);
    const std::vector<NodeId> graph_of_row = join(table, *columns.id, names, reporter);
    if (columns.label != nullptr)
      graphs.labels = read_labels(table, *columns.label, graph_of_row, names.size());
    const bool gives_split = !columns.split.empty() && graphs.split.empty(),
               gives_times = columns.time != nullptr && part == &raw.graphs;
    if (gives_split) graphs.split = columns.split.read_split(table, graph_of_row, names.size());
    const bool gives_features = part == &raw.graphs;
    if (gives_features) graphs.features = make_features(table, {}, config, ColumnNumbers::kSkip);
    std::vector<std::string_view> unused_names;
    for (const Column& column : table.columns) {
      ColumnRole role = &column == columns.id ? ColumnRole::kGraph : columns.role_of(column);
      if (role == ColumnRole::kFeature && gives_features) {
        if (is_graph_feature(column, graphs.features, raw, config, reporter)) {
          add_feature_column(graphs.features, column);
        } else {
          role = ColumnRole::kUnused;
        }
      } else if (role == ColumnRole::kFeature || (role == ColumnRole::kSplit && !gives_split) ||
                 (role == ColumnRole::kTime && !gives_times) ||
                 (role == ColumnRole::kGroup && !gives_features)) {
        role = ColumnRole::kUnused;
        unused_names.push_back(column.name);
      }
      data.columns.push_back({table.name, column.name, role});
    }
    warn_about_unused_names(table, unused_names, "features come from the node table and the graph table only",
                            reporter);
    if (!gives_features) continue;
    graphs.labels.type = raw.label_type;
    const std::vector<NodeId> row_of = unique_rows(table, *columns.id, graph_of_row, names.size());
    if (gives_times) graphs.node_times = read_node_times(table, *columns.time, row_of, config);
    graphs.output_order = in_table_order(graph_of_row, row_of);
    graphs.features.table_row = row_of;
    warn_about_absent_graphs(graphs, reporter);
    if (columns.group == nullptr) continue;
    graphs.split_groups = read_split_groups(*columns.group, row_of);
    data.split_groups = select(graphs.split_groups, data.graphs.group_of);
  }
  data.per_graph = std::make_shared<Dataset>(std::move(graphs));
}

}  // namespace hiergraph
