#pragma once

#include <memory>
#include <vector>

#include "autograd/ops.h"
#include "dataset/dataset.h"
#include "models/levels/lazy_levels.h"

namespace hiergraph {

// Graphs side by side, as the operators that UHGR applies.
class GraphBatch {
 public:
  // The nodes from `offsets[g]` to `offsets[g + 1]` are graph g. Edge weights are divided by `weight_unit`.
  GraphBatch(const Graph& graph, std::vector<Index> offsets, FeatureMatrix features, double weight_unit,
             const Arcs& arcs = {});
  // One graph for a streamer, without its features. `flat` must outlive it.
  explicit GraphBatch(const LazyLevels& flat);

  Index graph_count() const { return nn::view_of(blocks).count; }
  const nn::Operator& smoothing() const { return levels->within(Aggregation::kSymmetric).nodes; }

  // Graphs x nodes: 1 where the node is in the graph.
  SparseMatrix members() const;

  std::shared_ptr<const LevelOperators> levels;  // flat
  const Graph* graph = nullptr;                  // owned by `levels`; null for a streamer
  nn::Blocks blocks;
  nn::Operator sparse_features;
  nn::Source dense_features;  // if there are no sparse ones

  // The adjacency is C^T E + E^T C, where C picks a vertex cover, and E lists each edge at one end of it. So
  // S^T A S sums over the cover alone, which in a citation graph is a fifth to a half of the nodes. Without a
  // cover, C is the identity.
  nn::Operator cover, covered_edges;
  nn::Blocks cover_blocks;
};

}  // namespace hiergraph
