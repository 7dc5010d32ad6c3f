#include "graph/adjacency.h"

namespace hiergraph {

SparseMatrix aggregation_matrix(const Graph& graph, Aggregation kind) {
  std::vector<double> scales = row_sums(graph);
  for (double& scale : scales) scale = aggregation_scale(kind, scale);
  const auto entry = [&](NodeId v, NodeId u, double weight) {
    return aggregation_entry(kind, scales[v], scales[u], weight);
  };

  SparseMatrix matrix{.columns = graph.columns};
  matrix.indices.reserve(graph.entries() + graph.rows());
  matrix.values.reserve(graph.entries() + graph.rows());
  for (NodeId v = 0; v < graph.rows(); ++v) {
    if (is_looped(kind)) matrix.add(v, entry(v, v, 1));
    graph.for_each(v, [&](NodeId u, float weight) {
      if (weight > 0) matrix.add(u, entry(v, u, weight));
    });
    matrix.end_row();
  }
  return matrix;
}

}  // namespace hiergraph
