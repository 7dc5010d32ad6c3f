#pragma once

#include <span>
#include <vector>

#include "models/uhgr.h"
#include "tasks/embedding/batches.h"

// The readout turns UHGR's activations into an embedding for each graph. It pools them over each graph, and
// then standardizes the result and, with `--readout prototypes`, compares it with prototype graphs.
namespace hiergraph {

Index get_pooled_dim(const ModelState& model);
Index get_graph_embedding_dim(const ModelState& model);

// Records the blocks of columns of the pooled graphs.
std::vector<nn::Var> record_pooled_blocks(nn::Tape& tape, nn::Parameters& parameters, Uhgr& network,
                                          const GraphBatch& batch, const ModelState& model);

// Returns the embeddings of the graphs, given the values of their pooled `blocks`. Before `fit_readout` has
// stored the moments, it returns the pooled graphs.
Matrix finish_readout(const ModelState& model, std::span<const Matrix* const> blocks);

// Whether the prototypes of `--readout prototypes` keep their random initial weights, or are trained.
enum class PrototypeWeights : std::uint8_t { kInitial, kTrained };

// Draws the weights that the model lacks, and fits its batch norms and its readout on a sample of `graphs`.
void fit_readout(ModelState& model, const Batches& batches, std::span<const NodeId> graphs,
                 PrototypeWeights prototype_weights);

}  // namespace hiergraph
