#pragma once

#include "tasks/embedding/network.h"
#include "tasks/task.h"

namespace hiergraph {

// Starts the first level's clusters at the k-means centres of what the encoder gives, so that all are in use.
void seed_clusters(ModelState& model, const Batches& batches, std::span<const NodeId> graphs);

// Sets the run's level sizes, modularity and cluster scores.
void describe_clusters(const Dataset& data, std::span<const Clusters> levels, const Config& config, Run& run);

}  // namespace hiergraph
