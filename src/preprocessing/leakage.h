#pragma once

#include "preprocessing/features.h"
#include "preprocessing/targets.h"

namespace hiergraph {

// Gives a notice for each table column, list, text or matrix column that alone tells the labels of `nodes`
// almost without fail.
void notice_giveaways(const Dataset& data, const FeatureEncoding& encoding, const TargetCoding& coding,
                      const SparseMatrix& targets, std::span<const NodeId> nodes, Reporter& reporter);

}  // namespace hiergraph
