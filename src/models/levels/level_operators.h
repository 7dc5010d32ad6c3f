#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "autograd/operator.h"
#include "graph/adjacency.h"

namespace hiergraph {

class EdgeChannels;

// What a graph's edges have besides weights. Its node i is row `nodes[i]` of the matrix of directions or,
// without those, row i.
struct Arcs {
  const SparseMatrix* matrix = nullptr;
  std::span<const NodeId> nodes{};
  std::shared_ptr<const EdgeChannels> channels{};  // with relations or edge features, in place of `matrix`
};

struct SuperNodeInfo {
  int level = 0;  // from 0, the finest
  NodeId node_count = 0;
  float strength = 0;  // the total weight of its super edges
};

// The operators of multilevel layers.
struct MultilevelOperators {
  // The number of levels with weights of their own; higher levels share those of the last.
  static constexpr int kLevelCount = 4;

  struct Level {
    std::vector<SuperNodeInfo> members;
    nn::Operator select, neighbor_mean;  // members x super nodes
    nn::Operator scatter;                // the transpose of `select`
  };
  std::array<Level, kLevelCount> levels;
  nn::Operator ancestor_mean;  // nodes x super nodes
};

// A graph and its hierarchy as the operators that the models apply. Threads may share one.
class LevelOperators {
 public:
  LevelOperators(const LevelOperators&) = delete;
  LevelOperators& operator=(const LevelOperators&) = delete;
  virtual ~LevelOperators() = default;

  NodeId node_count() const { return node_count_; }
  bool is_flat() const { return !ancestors_; }

  struct Within {
    nn::Operator nodes, supers;
  };
  const Within& within(Aggregation kind) const {
    const std::scoped_lock lock(mutex_);
    Within& operators = within_.at(static_cast<std::size_t>(kind));
    if (!operators.nodes) operators = make_within(kind);
    return operators;
  }

  // The nodes x nodes matrices that each pass messages of their own: those of EdgeChannels or, with
  // directions alone, the means over the outgoing and the incoming edges.
  const std::vector<nn::Operator>& get_channels() const { return channels_; }
  // Null without EdgeChannels.
  const nn::Operator& get_edge_summary() const { return edge_summary_; }

  // The bottom-up pass is a = carry (children h_nodes + h_supers).
  const nn::Operator& children() const { return children_; }
  const nn::Operator& carry() const { return carry_; }

  // Rows x super nodes, finest first in each row; the values are zero.
  const nn::Operator& ancestors() const { return ancestors_; }

  const std::vector<SuperNodeInfo>& get_super_node_infos() const { return super_node_infos_; }
  // The graph must not be flat.
  const MultilevelOperators& get_multilevel_operators() const;

 protected:
  explicit LevelOperators(NodeId node_count) : node_count_(node_count) {}

  virtual Within make_within(Aggregation kind) const = 0;

  nn::Operator children_, carry_, ancestors_, edge_summary_;
  std::vector<nn::Operator> channels_;
  std::vector<SuperNodeInfo> super_node_infos_;

 private:
  NodeId node_count_;
  mutable std::mutex mutex_;
  mutable std::array<Within, 4> within_;
  mutable std::once_flag multilevel_built_;
  mutable MultilevelOperators multilevel_;
};

}  // namespace hiergraph
