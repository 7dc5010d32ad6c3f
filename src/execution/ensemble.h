#pragma once

#include <mutex>
#include <span>

#include "execution/model_input.h"
#include "models/paths/path_model.h"
#include "models/propagation_model.h"
#include "models/trees/tree_model.h"

namespace hiergraph {

// Runs the members of an ensemble on one dataset, and keeps the inputs that they share. Its arguments must
// outlive it. Threads may share one.
class MemberRunner {
 public:
  MemberRunner(const ModelState& ensemble, const Dataset& data, const Placement& placement)
      : ensemble_(ensemble), data_(data), placement_(placement) {}

  TreeInput get_tree_input(const EnsembleMember& member);
  PropagationInput get_propagation_input(const EnsembleMember& member);
  PathInput get_path_input(const EnsembleMember& member);

  // Returns the logits or standardized numbers of `member` for `nodes`. None depends on its node's own label.
  Matrix apply(const EnsembleMember& member, std::span<const NodeId> nodes);

 private:
  Matrix propagate_out_of_fold(const EnsembleMember& member, std::span<const NodeId> nodes);
  const FeatureMatrix& get_features();
  const EdgeGroups& get_edge_groups();
  const Hierarchy& get_hierarchy(const EnsembleMember& member);

  const ModelState& ensemble_;
  const Dataset& data_;
  const Placement& placement_;
  std::mutex mutex_;
  std::optional<FeatureMatrix> features_;
  std::optional<EdgeGroups> edge_groups_;
  std::optional<Hierarchy> learned_hierarchy_;
};

// Returns a model that consists of the network `member` alone, with the encodings and resources of
// `ensemble`.
ModelState make_network_model(const ModelState& ensemble, const EnsembleMember& member);

// Returns the cost of training a member that is no network on `labelled_count` nodes, and of applying it to
// all nodes. The propagation model counts as trees. The bytes include the dataset and its encoded features.
TreeCost estimate_member_cost(MemberKind kind, const ModelState& ensemble, const Dataset& data,
                              Index labelled_count);

// Accumulates the weighted mean of calibrated predictions.
class PredictionMean {
 public:
  explicit PredictionMean(const TargetCoding& coding) : coding_(coding) {}

  void add(const Matrix& outputs, const Calibration& calibration, double weight);
  // Returns the logits or standardized numbers whose predictions are that mean.
  Matrix to_outputs() const;

 private:
  const TargetCoding& coding_;
  Matrix sums_;
  double total_weight_ = 0;
};

// Returns the logits or standardized numbers of a node model for all nodes. An ensemble leaves out the
// members that cannot run under `placement`, with a warning.
Matrix apply_node_model(const ModelState& model, const Dataset& data, const Placement& placement,
                        Reporter& reporter);

}  // namespace hiergraph
