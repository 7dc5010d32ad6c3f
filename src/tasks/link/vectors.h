#pragma once

#include <functional>

#include "execution/model_input.h"
#include "tasks/link/edge_split.h"

namespace hiergraph {

struct LinkPairs {
  const EdgePart& training;
  const EdgePart& validation;  // whose AUC chooses the epoch, if it has edges
};

// Trains HC-GNN on `graph`, so that the dot products of its vectors tell edges from non-edges. Sets the
// model's weights and history, and returns the vectors.
Matrix train_link_vectors(ModelState& model, const Dataset& data, const Graph& graph,
                          const Placement& placement, const LinkPairs& pairs,
                          const std::function<void(double)>& progress, const CheckpointSlot& slot);

}  // namespace hiergraph
