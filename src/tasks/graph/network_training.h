#pragma once

#include "models/graphs/graph_network.h"
#include "preprocessing/split.h"
#include "training/training.h"

// Training and applying the supervised network for whole graphs.
namespace hiergraph {

struct GraphNetworkInput {
  const AttributedGraphs& graphs;
  std::span<const CoarseLevel> levels;  // as many as the network has
  const TargetCoding& coding;
};

// Returns the network's options, with those that the user gave in force. The number of epochs falls as the
// `training_graphs` grow.
Config make_graph_network_config(const Config& given, const AttributedGraphs& input,
                                 std::span<const NodeId> training_graphs);

// `targets` has a row for each graph, with NaN for a missing label. `split` must be able to validate.
TrainingResult train_graph_network(const GraphNetworkInput& input, const Config& config,
                                   const SparseMatrix& targets, const Split& split,
                                   const std::function<void()>& after_step, const CheckpointSlot& slot);

// Returns the logits or standardized numbers of `graphs`.
Matrix apply_graph_network(const GraphNetworkInput& input, const Config& config, const nn::Weights& weights,
                           std::span<const NodeId> graphs);

}  // namespace hiergraph
