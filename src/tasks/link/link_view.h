#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "autograd/parameters.h"
#include "clustering/hierarchy.h"
#include "tasks/link/link_targets.h"
#include "tasks/link/recency.h"
#include "tasks/link/spectral_filter.h"

namespace hiergraph {

// The optional groups of pair features. A model of format 1 and a dot product model have none.
struct FeatureGroups {
  Index spectral_rank = 0;  // 0 without the path, spectral and multilevel filters
  bool has_recency = false;

  static FeatureGroups load(const nn::Weights& weights);
  void store(nn::Weights& weights) const;
};

// The representations of a graph's nodes that are expensive to compute. Copies share them.
struct NodeRepresentations {
  Hierarchy hierarchy;
  std::shared_ptr<const Matrix> embeddings;      // HC-GNN's, of length 1
  std::shared_ptr<const Matrix> raw_embeddings;  // the same before scaling; null unless the decoder is `dot`
  std::shared_ptr<const SparseMatrix> features;  // rows of length 1, or no columns
  std::shared_ptr<const Matrix> smoothed_features;  // null without features
  std::shared_ptr<const SpectralBasis> spectral;    // null without filters
  bool has_source_features = false;  // whether `features` differ between the sources that have edges

  // Returns the representations for `grown`, which is `graph` with more edges and with more nodes at its end.
  // A node that had no edges takes its community from its neighbors, and the mean of their embeddings.
  NodeRepresentations extend(const Graph& graph, const Graph& grown) const;
};

// All that is known of a graph when its pairs are described. Threads may share one.
struct LinkView {
  struct Level {
    Partition groups;  // of the nodes
    std::vector<float> log_sizes;
    WalkGraph graph;
  };

  // `space` must outlive the view. `relation_graphs` come from RelationGroups.
  LinkView(const PairSpace& space, const EdgeView& edges, std::vector<Graph> relation_graphs,
           NodeRepresentations representations, std::optional<Recency> recency);

  const Graph& graph() const { return walks.graph; }
  // Returns the known edges of the kind that is predicted.
  const Graph& get_targets() const { return relation_targets ? *relation_targets : graph(); }
  bool has_filters() const { return nodes.spectral != nullptr; }
  // Returns whether all edges, of any relation, join a source to a target.
  bool is_bipartite() const { return space.two_sided() && !relation_targets; }
  bool has_features() const { return nodes.features->columns > 0; }
  bool is_unknown(NodeId v) const { return graph().row_size(v) == 0 && !has_features(); }
  // Returns whether `source` has no edges, so that all its edges are missing and not one in ten. Only by time
  // are such sources common enough for the decoder to learn their probabilities.
  bool is_cold_source(NodeId source) const {
    return has_filters() && !recency && space.two_sided() && graph().row_size(source) == 0;
  }

  const PairSpace& space;
  NodeRepresentations nodes;
  std::optional<Recency> recency;  // of the target edges
  std::vector<NodeId> positions;   // of each node when sorted by community, so that neighbors share walks
  WalkGraph walks;
  std::optional<Graph> relation_targets;  // with `--relation`
  std::vector<Graph> relation_graphs;
  std::vector<float> log_degrees, neighbour_degrees;  // the latter is the mean of the former
  std::vector<float> path_damping;                    // see PathFilter
  Index active_source_count = 0;                      // of the sources that have target edges
  Partition components;
  std::vector<float> log_component_sizes;
  std::vector<Level> levels;  // at most kLevelSlots: the finest levels and the top one
};

inline constexpr Index kLevelSlots = 5;

}  // namespace hiergraph
