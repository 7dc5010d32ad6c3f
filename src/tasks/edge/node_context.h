#pragma once

#include <array>
#include <optional>

#include "dataset/pair_space.h"
#include "models/propagation.h"
#include "tasks/edge/edge_rows.h"
#include "tasks/edge/factorization.h"
#include "tasks/tabular/feature_table.h"

namespace hiergraph {

// What graph-wide passes compute for each node of one snapshot: its communities, its propagated features and,
// after `fit_labels`, its factors and propagated biases. A node outside the snapshot has zeros.
class NodeContext {
 public:
  static constexpr int kLevelCount = 2;  // the finest level and the coarsest

  // Node i of `graph` and `hierarchy` is `nodes[i]`. `features` has a row for each node of the dataset.
  // `graph` must outlive the context.
  NodeContext(const Graph& graph, const Hierarchy& hierarchy, std::span<const NodeId> nodes,
              const Matrix& features);

  // `edges` are within the snapshot, and `targets` has a centered row for each.
  void fit_labels(EdgeList edges, Matrix targets, std::uint64_t seed);

  // Returns kNone for a node that is in none.
  NodeId get_community(int level, NodeId v) const { return communities_[level][row_of_[v]]; }

  void write_node(NodeId v, RowWriter& writer) const;
  void write_factors(NodeId v, RowWriter& writer) const;
  void write_pair(Pair pair, RowWriter& writer) const;

 private:
  // The columns of a matrix over the nodes, averaged over two ranges.
  struct Propagated {
    Matrix neighbor_means, multilevel_means;
  };

  Propagated propagate(const Matrix& values) const;

  std::vector<NodeId> row_of_;  // the last row of each matrix stands for the nodes outside the snapshot
  SparseMatrix mean_operator_;
  std::optional<Propagator> propagator_;  // only with a hierarchy
  std::array<std::vector<NodeId>, kLevelCount> communities_;
  Matrix community_sizes_;
  Propagated features_, source_biases_, target_biases_;
  Factorization factorization_;
};

}  // namespace hiergraph
