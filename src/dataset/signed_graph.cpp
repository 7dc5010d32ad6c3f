#include "dataset/signed_graph.h"

#include <algorithm>

#include "core/sparse_rows.h"

namespace hiergraph {

std::optional<SignedGraph> split_by_sign(const Dataset& data, const Graph& graph) {
  const EdgeRecords& records = data.records;
  if (!std::ranges::contains(records.is_negative, 1)) return std::nullopt;
  std::vector<double> sums(graph.entries()), magnitudes(graph.entries());
  for (Index e = 0; e < records.size(); ++e) {
    const double weight = records.weights.empty() ? 1 : records.weights[e];
    const NodeId source = records.sources[e], target = records.targets[e];
    for (const Index entry : {find_edge(graph, source, target), find_edge(graph, target, source)}) {
      if (entry < 0) continue;
      sums[entry] += records.is_negative[e] != 0 ? -weight : weight;
      magnitudes[entry] += weight;
    }
  }
  const auto select_edges = [&](double sign) {
    return make_rows(graph.rows(), graph.columns, [&](Index v, SparseMatrix& result) {
      for (Index entry = graph.offsets[v]; entry < graph.offsets[v + 1]; ++entry) {
        if (sign * sums[entry] > 0)
          result.add(graph.indices[entry], graph.values[entry] * sign * sums[entry] / magnitudes[entry]);
      }
    });
  };
  return SignedGraph{select_edges(1), select_edges(-1)};
}

}  // namespace hiergraph
