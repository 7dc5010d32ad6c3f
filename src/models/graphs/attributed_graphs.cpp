#include "models/graphs/attributed_graphs.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"
#include "core/interner.h"
#include "dataset/collection.h"

namespace hiergraph {
namespace {

struct FeatureEntry {
  NodeId column;
  float value;
};

class DistinctRowsBuilder {
 public:
  explicit DistinctRowsBuilder(Index column_count) : result_{{.columns = column_count}} {}

  void add_item(std::span<const FeatureEntry> entries) {
    const NodeId index = rows_.add({reinterpret_cast<const char*>(entries.data()), entries.size_bytes()});
    result_.index_of.push_back(index);
    if (index < result_.rows.rows()) return;
    for (const auto [column, value] : entries) result_.rows.add(column, value);
    result_.rows.end_row();
  }

  void add_items(const FeatureMatrix& features) {
    std::vector<FeatureEntry> entries;
    for (NodeId row = 0; row < row_count(features); ++row) {
      entries.clear();
      for_each_nonzero(features, row,
                       [&](NodeId column, float value) { entries.push_back({column, value}); });
      add_item(entries);
    }
  }

  DistinctRows take_rows() { return std::move(result_); }

 private:
  Interner rows_;
  DistinctRows result_;
};

// Encodes the nodes of `data` in chunks, so that no matrix has a row for each.
DistinctRows encode_distinct_rows(const FeatureEncoding& encoding, const Dataset& data, RowScaling scaling) {
  constexpr Index kChunkRows = 16'384;
  DistinctRowsBuilder builder(encoding.width());
  const FeatureEncoder encoder(encoding, data, scaling);
  const std::vector<NodeId> nodes = sequence(data.node_count());
  for (const auto chunk : std::views::chunk(nodes, kChunkRows)) builder.add_items(encoder(chunk));
  return builder.take_rows();
}

// Sorts `entries`, and replaces those of each column by their sum divided by `count`.
void average_entries(std::vector<FeatureEntry>& entries, Index count) {
  if (count <= 1) return;
  std::ranges::sort(entries, {},
                    [](const FeatureEntry& entry) { return std::pair(entry.column, entry.value); });
  std::size_t size = 0;
  for (const auto same : std::views::chunk_by(
           std::vector(entries), [](const auto& a, const auto& b) { return a.column == b.column; })) {
    const double sum =
        std::ranges::fold_left(same | std::views::transform(&FeatureEntry::value), 0.0, std::plus());
    entries[size++] = {same[0].column, static_cast<float>(sum / static_cast<double>(count))};
  }
  entries.resize(size);
}

DistinctRows encode_edges(const EdgeEncoding& encoding, const Dataset& data) {
  const auto feature_count = static_cast<NodeId>(encoding.features.width()),
             direction_column = static_cast<NodeId>(feature_count + encoding.relations.size());
  const bool is_directed = data.edges().is_directed();
  DistinctRowsBuilder builder(direction_column + (is_directed ? 2 : 0));
  if ((encoding.empty() && !is_directed) || data.graph.entries() == 0) return builder.take_rows();

  const EdgeRecords& records = data.records;
  const std::vector<NodeId> relations = encoding.encode_relations(data);
  if (!records.rows) encoding.encode_features(data);  // throws if the model has edge features
  const DistinctRows features =
      feature_count > 0 ? encode_distinct_rows(encoding.features, *records.rows, RowScaling::kAsRead)
                        : DistinctRows();
  const std::vector<Index> offsets = members_of(records.sources, data.node_count()).offsets;
  std::vector<FeatureEntry> entries;
  const auto add_records = [&](NodeId source, NodeId target) {
    const auto first = records.targets.begin();
    const auto found = std::ranges::equal_range(first + offsets[source], first + offsets[source + 1], target);
    for (Index record = found.begin() - first; record < found.end() - first; ++record) {
      if (feature_count > 0)
        features.rows.for_each(features.index_of[record],
                               [&](NodeId column, float value) { entries.push_back({column, value}); });
      if (!encoding.relations.empty()) entries.push_back({feature_count + relations[record], 1});
    }
    return std::ssize(found);
  };
  for (NodeId v = 0; v < data.node_count(); ++v) {
    for (const NodeId u : data.graph.indices_of(v)) {
      entries.clear();
      const Index record_count = add_records(v, u) + add_records(u, v);
      average_entries(entries, record_count);
      if (is_directed && has_edge(data.get_adjacency(), v, u)) entries.push_back({direction_column, 1});
      if (is_directed && has_edge(data.get_adjacency(), u, v)) entries.push_back({direction_column + 1, 1});
      builder.add_item(entries);
    }
  }
  return builder.take_rows();
}

SparseMatrix encode_graph_table(const FeatureEncoding& encoding, const Dataset& data, Index graph_count) {
  if (encoding.width() == 0) return {.offsets = std::vector<Index>(graph_count + 1)};
  if (!data.per_graph || data.per_graph->features.table.columns.empty()) {
    refuse(
        "the model was trained with columns of the graph table, such as {}, but {} has none; add them with "
        "--graphs FILE",
        quote(encoding.columns.empty() ? "" : encoding.columns[0].name), data.name);
  }
  const DistinctRows features = encode_distinct_rows(encoding, *data.per_graph, RowScaling::kAsRead);
  return select_rows(features.rows, features.index_of);
}

}  // namespace

AttributedGraphs::AttributedGraphs(const ModelState& model, const Dataset& data)
    : graph(data.graph),
      weight_unit(model.weight_unit),
      members(nodes_of_graphs(data)),
      positions(positions_in_rows(members)),
      edges(encode_edges(model.edge_encoding, data)),
      graph_features(encode_graph_table(model.graph_encoding.features, data, members.rows())) {
  if (model.encoding.width() > 0) {
    nodes = encode_distinct_rows(model.encoding, data, *model.config.row_scaling);
  } else {
    const FeatureMatrix degrees = degree_features(graph, true);
    DistinctRowsBuilder builder(column_count(degrees));
    builder.add_items(degrees);
    nodes = builder.take_rows();
  }
  compute_colours(model.graph_encoding);
}

void AttributedGraphs::fit_discrete_columns(std::span<const NodeId> graphs, GraphEncoding& encoding) {
  // These select the rows that `graphs` have, and leave the others empty.
  std::vector<NodeId> node_rows(nodes.rows.rows(), kNone), edge_rows(edges.rows.rows(), kNone);
  for (const NodeId v : select_rows(members, graphs).indices) {
    node_rows[nodes.index_of[v]] = nodes.index_of[v];
    for (Index e = graph.offsets[v]; e < graph.offsets[v + 1] && !edge_rows.empty(); ++e)
      edge_rows[edges.index_of[e]] = edges.index_of[e];
  }
  encoding.discrete_node_columns = find_discrete_columns(select_rows(nodes.rows, node_rows));
  encoding.discrete_edge_columns = find_discrete_columns(select_rows(edges.rows, edge_rows));
  compute_colours(encoding);
}

void AttributedGraphs::compute_colours(const GraphEncoding& encoding) {
  const auto hash_rows = [](DistinctRows& features, std::span<const NodeId> columns) {
    const FeatureMatrix rows = features.rows;
    features.colours.resize(features.rows.rows());
    for (NodeId row = 0; row < features.rows.rows(); ++row)
      features.colours[row] = hash_columns(rows, row, columns);
  };
  hash_rows(nodes, encoding.discrete_node_columns);
  hash_rows(edges, encoding.discrete_edge_columns);
}

}  // namespace hiergraph
