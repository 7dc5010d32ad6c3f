#pragma once

#include "tasks/embedding/batches.h"
#include "tasks/task.h"

// A linear model of graph labels on UHGR's frozen embeddings.
namespace hiergraph {

// Returns the experiment of `--preset paper`, whose model is that alone.
std::unique_ptr<Experiment> make_probe_experiment(const RunContext& context);

// Returns the embedding of each graph of `data` under the UHGR `model`, and describes its clusters in `run`.
Matrix embed_graphs(const ModelState& model, const RunContext& context, Run& run);

// Returns the logits or standardized numbers of the linear model in `model.weights`.
Matrix compute_probe_outputs(const ModelState& model, const Batches& batches, Reporter& reporter);

// Warns of node columns that are labels, and of node and edge columns that reveal the `targets` of the
// `training_graphs`.
void check_input_columns(const Dataset& data, const ModelState& model, const TargetCoding& coding,
                         const SparseMatrix& targets, std::span<const NodeId> training_graphs,
                         Reporter& reporter);

}  // namespace hiergraph
