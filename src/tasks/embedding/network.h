#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tasks/embedding/batches.h"
#include "training/training.h"

// Training and applying UHGR. Nothing here sees a label.
namespace hiergraph {

// Trains on these graphs, and sets the model's weights and history.
void train_uhgr(ModelState& model, const Batches& batches, std::span<const NodeId> graphs,
                const std::function<void(double)>& progress, const CheckpointSlot& slot);

// Returns the pooled activations of each of `graphs`. The model's readout must not have been fitted yet.
Matrix pool_graphs(const ModelState& model, const Batches& batches, std::span<const NodeId> graphs);

// Each node's likeliest cluster of one level, within its graph.
struct Clusters {
  std::vector<NodeId> cluster_of;
  std::vector<float> probabilities;
};

struct Embedding {
  Matrix nodes, graphs;
  std::vector<Clusters> levels;  // nested
};

struct EmbeddingParts {
  bool nodes = false, graphs = false, clusters = false;
};

Embedding apply_uhgr(const ModelState& model, const Batches& batches, EmbeddingParts wanted,
                     Reporter& reporter);

}  // namespace hiergraph
