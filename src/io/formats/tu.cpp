#include <algorithm>
#include <utility>

#include "core/error.h"
#include "io/formats/layouts.h"

namespace hiergraph {

std::optional<RawData> read_tu(Parts& parts, Reporter& reporter) {
  std::optional<Table> indicator = take_numbers(parts, "_graph_indicator.txt", reporter);
  if (!indicator) return std::nullopt;
  std::optional<Table> edges = take_numbers(parts, "_A.txt", reporter);
  if (!edges) refuse("{} is in the TU layout, but lacks the edges, NAME_A.txt", parts.path());
  const Index node_count = indicator->rows();
  const std::vector<Index> graph_of = whole_numbers(*indicator, 0, 1, INT32_MAX);
  for (std::size_t end = 0; end < 2 && edges->rows() > 0; ++end) {
    whole_numbers(*edges, end, 1, node_count);
    edges->columns[end].name = end == 0 ? "source" : "target";
  }
  edges->header = Header::kPresent;

  RawData raw{.name = parts.path(), .edges = *std::move(edges), .sides = 1};
  if (auto labels = take_numbers(parts, "_edge_labels.txt", reporter))
    raw.edge_categories = append_columns(raw.edges, *std::move(labels), "edge_label");
  if (auto values = take_numbers(parts, "_edge_attributes.txt", reporter))
    append_columns(raw.edges, *std::move(values), "edge_attribute");
  Table& nodes = raw.nodes.emplace(Table{indicator->name, {counting_column("id", node_count, 1)}});
  append_columns(nodes, *std::move(indicator), "graph");
  if (auto labels = take_numbers(parts, "_node_labels.txt", reporter))
    raw.categories = append_columns(nodes, *std::move(labels), "node_label");
  if (auto values = take_numbers(parts, "_node_attributes.txt", reporter))
    append_columns(nodes, *std::move(values), "attribute");

  raw.graph_columns_are_labels = true;
  // The labels are classes. Regression targets are graph attributes.
  for (const std::string_view ending : {"_graph_labels.txt", "_graph_attributes.txt"}) {
    std::optional<Table> values = take_numbers(parts, ending, reporter);
    if (!values || graph_of.empty()) continue;
    const bool first = !raw.graphs;
    if (first) {
      const Index count = std::max(values->rows(), std::min(node_count, std::ranges::max(graph_of)));
      raw.graphs = Table{values->name, {counting_column("graph", count, 1)}};
      if (ending == "_graph_attributes.txt") raw.label_type = LabelType::kNumber;
    }
    append_columns(*raw.graphs, *std::move(values), first ? "label" : "attribute");
  }
  return raw;
}

}  // namespace hiergraph
