#include "dataset/collection.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/error.h"

namespace hiergraph {
namespace {

// For each graph the first of its nodes that `has` a value. Nothing if another has a different one; or, if
// `strict`, an error.
template <class Has, class Same>
std::optional<std::vector<NodeId>> witnesses(const Dataset& data, bool strict, std::string_view what, Has has,
                                             Same same) {
  std::vector<NodeId> firsts(data.graphs.count, kNone);
  for (NodeId v = 0; v < data.node_count(); ++v) {
    if (!has(v)) continue;
    NodeId& first = firsts[data.graphs.group_of[v]];
    if (first == kNone) first = v;
    if (same(first, v)) continue;
    if (!strict) return std::nullopt;
    refuse(
        "{0}: the nodes {1} and {2} of graph {3} differ in their {4}; give them one, or give the graphs a "
        "{4} in a table of their own (--graphs FILE)",
        data.name, quote(data.id(first)), quote(data.id(v)),
        quote(data.per_graph->id(data.graphs.group_of[v])), what);
  }
  return firsts;
}

void lift_labels(const Dataset& data, bool strict, Dataset& graphs) {
  const auto found = witnesses(
      data, strict, "label", [&](NodeId v) { return !data.labels[v].empty(); },
      [&](NodeId v, NodeId u) { return data.labels[v] == data.labels[u]; });
  if (!found) return;
  graphs.labels = {data.labels.source, data.labels.delimiter};
  for (const NodeId v : *found) {
    graphs.labels.of_node.push_back(v == kNone ? "" : data.labels[v]);
    graphs.labels.lines.push_back(v == kNone ? 0 : data.labels.lines[v]);
  }
}

void lift_split(const Dataset& data, bool strict, Dataset& graphs) {
  const auto found = witnesses(
      data, strict, "split", [&](NodeId v) { return data.split[v] != Part::kUnassigned; },
      [&](NodeId v, NodeId u) { return data.split[v] == data.split[u]; });
  for (const NodeId v : found.value_or(std::vector<NodeId>()))
    graphs.split.push_back(v == kNone ? Part::kUnassigned : data.split[v]);
}

// A negative group is that of a node without a value.
void lift_split_groups(const Dataset& data, bool strict, Dataset& graphs) {
  const std::vector<NodeId>& groups = data.split_groups;
  const auto found = witnesses(
      data, strict, "group", [&](NodeId v) { return groups[v] >= 0; },
      [&](NodeId v, NodeId u) { return groups[v] == groups[u]; });
  for (NodeId g = 0; found && g < data.graphs.count; ++g)
    graphs.split_groups.push_back((*found)[g] == kNone ? -1 - g : groups[(*found)[g]]);
}

}  // namespace

Dataset make_graph_rows(std::string name, Strings keys) {
  return make_row_dataset(std::move(name), "graph", std::move(keys));
}

std::shared_ptr<const Dataset> labelled_graphs(const Dataset& data, bool strict) {
  if (!data.per_graph) {
    Strings name;
    name.push_back(data.name);
    Dataset one = make_graph_rows(data.name, std::move(name));
    one.output_order = {0};
    return std::make_shared<Dataset>(std::move(one));
  }
  const auto graphs = std::make_shared<Dataset>(*data.per_graph);
  if (graphs->labels.of_node.empty() && !data.labels.of_node.empty()) lift_labels(data, strict, *graphs);
  if (graphs->split.empty() && !data.split.empty()) lift_split(data, strict, *graphs);
  if (graphs->split_groups.empty() && !data.split_groups.empty()) lift_split_groups(data, strict, *graphs);
  if (graphs->node_times.empty() && !data.node_times.empty()) {
    graphs->node_times.assign(data.graphs.count, NAN);
    for (NodeId v = 0; v < data.node_count(); ++v) {
      double& latest = graphs->node_times[data.graphs.group_of[v]];
      latest = std::fmax(latest, data.node_times[v]);
    }
  }
  return graphs;
}

SparseMatrix nodes_of_graphs(const Dataset& data) {
  return data.per_graph ? members_of(data.graphs.group_of, data.graphs.count)
                        : members_of(std::vector<NodeId>(data.node_count()), 1);
}

}  // namespace hiergraph
