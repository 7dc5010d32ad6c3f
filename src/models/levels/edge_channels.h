#pragma once

#include <span>
#include <vector>

#include "autograd/operator.h"
#include "autograd/parameters.h"
#include "models/levels/level_tree.h"
#include "preprocessing/edge_encoding.h"

namespace hiergraph {

// The edge records that pass messages: those that join two neighbors in `graph`.
struct RecordScope {
  const Dataset& data;
  const Graph& graph;                            // has sorted rows
  std::span<const NodeId> nodes{};               // the dataset's node for each node of a subgraph
  const std::vector<NodeId>* records = nullptr;  // if set, all other records are left out
};

// The relations and features of a graph's edges, as a bounded number of sparse operators. A channel is a
// signed nodes x nodes matrix, and the summary has statistics of each node's edges. See docs/relations.md.
class EdgeChannels {
 public:
  static constexpr Index kMaxRelationChannels = 12, kSharedChannels = 4, kMaxFeatureChannels = 4;
  // The columns of the summary for each feature and direction: the mean, the maximum and the minimum.
  static constexpr Index kFeatureStatistics = 3;

  // Relations always keep their direction, and other edges only if `is_directed`. The relations' channels are
  // read from `trained_weights` or, if that is null, assigned by frequency.
  EdgeChannels(const EdgeEncoding& encoding, bool is_directed, const RecordScope& scope,
               const nn::Weights* trained_weights = nullptr);

  // Adds the assignment of relations to channels to the `weights` of a network that was trained with it.
  void store_codes(nn::Weights& weights) const;

  // These two return lazy operators with the rows of `tree`, which must outlive them, as must this object.
  std::vector<nn::Operator> make_channels(const LevelTree& tree) const;
  nn::Operator make_summary(const LevelTree& tree) const;

 private:
  // A record as one of its two nodes sees it.
  struct Incidence {
    NodeId neighbor, record;
    NodeId kind;  // the relation times `direction_count_`, plus 1 for an incoming edge with a direction
    float weight;
  };

  void index_records(const EdgeEncoding& encoding, const RecordScope& scope);
  Matrix assign_relation_codes() const;
  std::span<const Incidence> get_incidences(NodeId node) const;
  float get_coefficient(const Incidence& incidence, Index channel) const;
  void add_channel_row(Index channel, NodeId node, const LevelTree& tree, SparseMatrix& out) const;
  void add_summary_row(NodeId node, SparseMatrix& out) const;

  Index direction_count_, kind_count_;
  FeatureMatrix features_;                 // of each record
  Matrix relation_codes_, feature_codes_;  // kinds x channels, and feature columns x channels
  std::vector<Index> offsets_;             // of each node in `incidences_`
  std::vector<Incidence> incidences_;
};

}  // namespace hiergraph
