#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "models/graph_batch.h"
#include "models/layer.h"

namespace hiergraph {

// UHGR (Ding et al., 2020): node vectors that share information with a summary of two DiffPool steps.
// With no levels, it is Deep Graph Infomax. Its arguments must outlive it.
class Uhgr {
 public:
  enum class Mode {
    kTraining,
    kMeasuring,  // as in training, without noise
    kApplying,   // with the stored batch-norm moments
  };

  // Records the encoder.
  Uhgr(nn::Tape& tape, nn::Parameters& parameters, const ModelConfig& config, const GraphBatch& batch,
       Mode mode);

  // Contrasts each graph's nodes with the same nodes given the features of `shuffle` or, if that is empty,
  // with those of the other graphs.
  nn::Var record_loss(std::span<const NodeId> shuffle);

  // The encoder's output, after the propagation steps.
  nn::Var record_vectors();

  // What the weights `kFirstAssignments` turn into the first level's logits.
  nn::Var record_cluster_input();
  static constexpr const char* kFirstAssignments = "pool1.weights";

  // For each level, the probabilities of its clusters: a row for each node, then for each cluster of each
  // graph.
  const std::vector<nn::Var>& record_assignments();

  // The maxima over each level: a row for each graph.
  const std::vector<nn::Var>& record_summary();

  nn::Var get_encoder_output() const { return h_; }
  const std::vector<nn::Var>& layer_outputs() const { return layer_outputs_; }

  // What each batch norm measured, by the name of the weights that `kApplying` reads.
  const std::map<std::string, nn::Var>& moments() const { return moments_; }

 private:
  nn::Var encode(std::span<const NodeId> shuffle);
  nn::Var assign(const std::string& name, nn::Var x, Index clusters,
                 const std::function<nn::Var(nn::Var)>& smooth);
  nn::Var assignment_input(nn::Var x);
  nn::Var smooth_nodes(nn::Var x);
  nn::Var pooled_adjacency(nn::Var assignments);
  nn::Var activate(const std::string& name, nn::Var x);
  nn::Var batch_norm(const std::string& name, nn::Var x);
  nn::Var contrast(nn::Var h, nn::Var contexts, SparseMatrix targets);

  nn::Tape& tape_;
  nn::Parameters& parameters_;
  const ModelConfig& config_;
  const GraphBatch& batch_;
  Mode mode_;
  std::map<int, nn::Var> feature_products_;
  std::map<std::string, nn::Var> moments_;
  std::vector<nn::Var> layer_outputs_, assignments_, summary_, adjacencies_;
  nn::Var h_;
};

// 0, 1 or 2.
inline int pooled_levels(const ModelConfig& config) {
  return config.hierarchy->kind == HierarchyKind::kNone ? 0 : std::min(*config.levels, 2);
}

}  // namespace hiergraph
