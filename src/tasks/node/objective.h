#pragma once

#include <span>

#include "execution/executor.h"
#include "preprocessing/split.h"

namespace hiergraph {

// The labels that HC-GNN is trained on. Everything here must outlive the task that is made of it.
struct NodeLabels {
  const SparseMatrix& targets;  // a row for each node
  const Split& split;
  std::span<const NodeId> training_nodes;  // all nodes of the graphs that have training labels
};

// Returns the task of fitting `model` to `labels`, which gives the outputs of `output_nodes`.
TrainingTask make_node_task(const ModelState& model, const NodeLabels& labels,
                            std::span<const NodeId> output_nodes);

}  // namespace hiergraph
