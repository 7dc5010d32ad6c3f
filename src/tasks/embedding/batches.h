#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "execution/large_graph.h"
#include "models/graph_batch.h"
#include "models/levels/pieces.h"
#include "models/model_state.h"

namespace hiergraph {

// The size of the samples of nodes on which scales and cluster centers are fitted.
inline constexpr Index kMaxSampledNodes = 10'000;

// A data set's graphs as a UHGR model reads them. Threads may share one.
class Batches {
 public:
  // `learned_rows` is each node's share of each of the model's rows, if it has any.
  Batches(const ModelState& model, const Dataset& data, const SparseMatrix& learned_rows);

  const Dataset& data() const { return data_; }
  const SparseMatrix& members() const { return members_; }  // graphs x nodes
  const FeatureMatrix& features() const;
  FeatureMatrix features_of(std::span<const NodeId> nodes) const;
  // Returns the encoder's input: the features, followed by the statistics of each node's edges.
  FeatureMatrix get_inputs(std::span<const NodeId> nodes) const;

  // Adds the edge statistics to the inputs, unless the model's `edge_encoding` is empty. Their scale is
  // fitted on `nodes`, and stored in the model.
  void fit_edge_inputs(ModelState& model, std::span<const NodeId> nodes);

  // For training on the model's `batch_nodes` of one graph at a time.
  void cut_into_pieces(const Config& config);
  // Null unless it was.
  const Pieces* pieces() const { return pieces_ ? &*pieces_ : nullptr; }
  const LargeGraph* large_graph() const { return large_ ? &*large_ : nullptr; }
  // The graph within these pieces.
  std::unique_ptr<GraphBatch> make_from_pieces(std::span<const NodeId> chosen) const;

  std::vector<NodeId> nodes_of(std::span<const NodeId> graphs) const {
    return select_rows(members_, graphs).indices;
  }
  std::unique_ptr<GraphBatch> make(std::span<const NodeId> graphs) const;

  // At most a few hundred of `graphs`, and fewer if they are large: enough to measure moments on.
  std::vector<NodeId> sample(std::span<const NodeId> graphs, std::uint64_t seed) const;

  // Those in one batch or, of a graph in pieces, some of them.
  std::unique_ptr<GraphBatch> make_sample(std::span<const NodeId> graphs, std::uint64_t seed) const;

 private:
  const Dataset& data_;
  double weight_unit_;
  const SparseMatrix* arcs_;
  SparseMatrix members_;
  std::vector<NodeId> position_in_graph_;
  FeatureEncoding encoding_;
  std::optional<FeatureEncoder> encoder_;
  mutable std::once_flag encoded_;
  mutable FeatureMatrix features_;
  SparseMatrix edge_statistics_;  // a row for each node; no columns if the model has no edge inputs
  float edge_scale_ = 0;
  Hierarchy communities_;
  std::optional<LargeGraph> large_;
  std::optional<Pieces> pieces_;
};

}  // namespace hiergraph
