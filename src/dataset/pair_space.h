#pragma once

#include <compare>
#include <span>
#include <vector>

#include "core/random.h"
#include "dataset/dataset.h"

namespace hiergraph {

struct Pair {
  NodeId source = kNone, target = kNone;

  auto operator<=>(const Pair&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// The graph with only these edges, which keep the weights that they have in `weighted`, or else weigh 1.
Graph graph_of(std::span<const Pair> edges, const Graph& weighted);

// Which pairs could be edges: two different nodes of one graph and, with two sides, a source and a target.
// A node of unknown side counts as a source. With named node types, some edge must join the pair's two types.
class PairSpace {
 public:
  explicit PairSpace(const Dataset& data);

  bool two_sided() const { return two_sided_; }
  NodeId node_count() const { return static_cast<NodeId>(graph_of_.size()); }
  const std::vector<NodeId>& sources() const { return sources_; }
  bool is_source(NodeId v) const { return target_classes_.row_size(class_of_[v]) > 0; }

  // Sources with one pool have the same targets. With one side, a source may be in its own pool.
  NodeId pool_of(NodeId source) const { return graph_of_[source] * class_count_ + class_of_[source]; }
  const SparseMatrix& pools() const { return pools_; }
  std::span<const NodeId> targets_of(NodeId source) const { return pools_.indices_of(pool_of(source)); }

  bool allows(NodeId source, NodeId target) const {
    return source != target && graph_of_[source] == graph_of_[target] &&
           has_edge(target_classes_, class_of_[source], class_of_[target]);
  }

  // The source first or, with one side, the lower number.
  Pair ordered(Pair pair) const;

  // Ordered and sorted.
  std::vector<Pair> edges_of(const Graph& graph) const;

  // Up to `count` distinct ordered pairs that `taken` lacks, drawn uniformly.
  std::vector<Pair> draw_non_edges(const Graph& taken, Index count, Random& random) const;

 private:
  bool two_sided_;
  // A node's class is twice its named type, if it has one, plus 1 if it is on the target side.
  NodeId class_count_;
  std::vector<NodeId> class_of_, graph_of_, sources_;
  SparseMatrix target_classes_;  // classes x classes: those that a source's class may be joined to
  SparseMatrix pools_;
};

}  // namespace hiergraph
