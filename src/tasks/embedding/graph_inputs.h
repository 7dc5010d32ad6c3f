#pragma once

#include "tasks/embedding/batches.h"

// What a linear model of whole graphs may read beside UHGR's vectors.
namespace hiergraph {

// Each feature's sum over each graph, and the number of its nodes; for classes, their signed square roots.
Matrix feature_sums(const Batches& batches, const TargetCoding& coding);

Subtrees fit_subtrees(const ModelState& model, const Batches& batches, std::span<const NodeId> graphs);
SparseMatrix count_subtrees(const ModelState& model, const Subtrees& subtrees, const Batches& batches,
                            const TargetCoding& coding);

}  // namespace hiergraph
