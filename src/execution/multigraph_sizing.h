#pragma once

#include "models/model_state.h"

// Memory checks for UHGR on a multi-graph dataset. Each throws InputError if the estimated peak exceeds the
// memory that `model.options` allow, and does nothing for a single graph, which sizing.h covers.
namespace hiergraph {

struct MultigraphOutputs {
  bool node_embeddings = false, graph_embeddings = false, subtree_counts = false;
};

// `scored` has the outputs that the training job computes to score the model.
void check_multigraph_training(const ModelState& model, const Dataset& data, MultigraphOutputs scored);

void check_multigraph_inference(const ModelState& model, const Dataset& data, MultigraphOutputs outputs);

}  // namespace hiergraph
