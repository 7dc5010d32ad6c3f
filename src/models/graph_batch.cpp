#include "models/graph_batch.h"

#include <algorithm>
#include <utility>

#include "models/levels/level_graph.h"

namespace hiergraph {
namespace {

// All but a greedy independent set, which takes the nodes of least degree first.
std::vector<bool> vertex_cover(const Graph& graph) {
  std::vector<NodeId> order = sequence(graph.rows());
  std::ranges::stable_sort(order, {}, [&](NodeId v) { return graph.row_size(v); });
  std::vector<bool> covers(graph.rows());
  for (const NodeId v : order) {
    if (covers[v]) continue;
    for (const NodeId u : graph.indices_of(v)) covers[u] = true;
  }
  return covers;
}

}  // namespace

GraphBatch::GraphBatch(const Graph& graph, std::vector<Index> offsets, FeatureMatrix features,
                       double weight_unit, const Arcs& arcs)
    : blocks(std::make_shared<std::vector<Index>>(std::move(offsets))) {
  const auto whole = std::make_shared<LevelGraph>(graph, Hierarchy(), 1, weight_unit, arcs);
  levels = whole;
  this->graph = &whole->nodes();
  if (auto* sparse = std::get_if<SparseMatrix>(&features)) {
    sparse_features = nn::make_operator(std::move(*sparse));
  } else {
    dense_features.matrix = std::make_shared<Matrix>(std::get<Matrix>(std::move(features)));
  }

  const std::vector<bool> covers = vertex_cover(graph);
  std::vector<NodeId> picks;
  std::vector<Index> cover_offsets{0};
  SparseMatrix edges{.columns = graph.rows()};
  for (Index g = 0; g < graph_count(); ++g) {
    for (auto v = static_cast<NodeId>((*blocks)[g]); v < (*blocks)[g + 1]; ++v) {
      if (!covers[v]) continue;
      picks.push_back(v);
      whole->nodes().for_each(v, [&](NodeId u, float weight) {
        if (v < u || !covers[u]) edges.add(u, weight);
      });
      edges.end_row();
    }
    cover_offsets.push_back(std::ssize(picks));
  }
  cover = nn::make_operator(selection(picks, graph.rows()));
  covered_edges = nn::make_operator(std::move(edges));
  cover_blocks = std::make_shared<std::vector<Index>>(std::move(cover_offsets));
}

GraphBatch::GraphBatch(const LazyLevels& flat)
    : levels(std::shared_ptr<void>(), &flat),
      blocks(std::make_shared<std::vector<Index>>(std::vector<Index>{0, flat.node_count()})),
      covered_edges(flat.adjacency(0.5)) {}

SparseMatrix GraphBatch::members() const {
  const NodeId nodes = levels->node_count();
  return {nodes, *blocks, sequence(nodes), std::vector<float>(nodes, 1)};
}

}  // namespace hiergraph
