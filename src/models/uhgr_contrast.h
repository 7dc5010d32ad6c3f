#pragma once

#include "autograd/parameters.h"
#include "core/config.h"
#include "models/graph_batch.h"

namespace hiergraph {

// Sets the weights of the encoder's first layer to their random initial values plus the linear map of the
// features that maximizes the covariance of each node with the other members of its communities. A flat model
// uses the node's neighborhood instead. Does nothing unless the batch has edges and sparse features.
void initialize_by_contrast(nn::Weights& weights, const ModelConfig& config, const GraphBatch& batch);

}  // namespace hiergraph
