#pragma once

#include <cstdint>
#include <span>

#include "autograd/parameters.h"
#include "models/trees/edge_groups.h"
#include "models/trees/tree_cost.h"

// A node model for graphs with relations or edge features. It regresses the targets on the means of features,
// edge statistics and node indicators along short paths of relations, and blends that estimate with the mean
// labels along those paths. docs/recipes.md describes it.
namespace hiergraph {

// Between training and prediction the graph and the labels may change, but not the encodings or the last
// three members.
struct PathInput {
  const EdgeGroups& edges;
  const FeatureMatrix& features;  // encoded, with a row for each node; may be std::monostate
  const SparseMatrix& labels;     // a row for each node, empty unless its label may be used
  TargetKind kind = TargetKind::kClass;
  // If true, prediction solves the regression again for `labels`. Otherwise the model stores its
  // coefficients, uses neither indicators nor mean labels, and reads only the column count of `labels` after
  // training.
  bool takes_labels = true;
  std::uint64_t seed = 0;
};

struct PathTrainingResult {
  nn::Weights weights;
  Matrix outputs;  // a row for each of `output_nodes`; out-of-fold for a labelled node
};

// `input.labels` must have at least one label.
PathTrainingResult train_path_model(const PathInput& input, std::span<const NodeId> output_nodes);

// Returns logits or standardised numbers for `nodes`. The row of a node does not depend on its row of
// `input.labels`. Throws InputError if `weights` is corrupt or does not match `input`.
Matrix predict_path_model(const nn::Weights& weights, const PathInput& input, std::span<const NodeId> nodes);

// Estimates the cost of training, and of a prediction for all nodes. `feature_bytes` is the size of the
// features.
TreeCost estimate_path_cost(const TreeProblemSize& size, double feature_bytes);

}  // namespace hiergraph
