#include "tasks/embedding/graph_inputs.h"

#include <cmath>

namespace hiergraph {
namespace {

// Without features, colours start alike, and the first round gives the degrees.
const FeatureMatrix& colouring_features(const ModelState& model, const Batches& batches) {
  static const FeatureMatrix kNoFeatures;
  return model.encoding.width() > 0 ? batches.features() : kNoFeatures;
}

}  // namespace

Matrix feature_sums(const Batches& batches, const TargetCoding& coding) {
  const SparseMatrix& members = batches.members();
  Matrix sums(members.rows(), column_count(batches.features()) + 1);
  for (NodeId g = 0; g < members.rows(); ++g) {
    sums.row(g).back() = static_cast<float>(members.row_size(g));
    for (const NodeId v : members.indices_of(g))
      for_each_nonzero(batches.features(), v, [&](NodeId column, float value) { sums[g][column] += value; });
    for (float& sum : sums.row(g))
      sum = coding.kind == TargetKind::kNumber ? sum : std::copysign(std::sqrt(std::abs(sum)), sum);
  }
  return sums;
}

Subtrees fit_subtrees(const ModelState& model, const Batches& batches, std::span<const NodeId> graphs) {
  return Subtrees::fit(batches.data().graph, colouring_features(model, batches), batches.members(), graphs);
}

SparseMatrix count_subtrees(const ModelState& model, const Subtrees& subtrees, const Batches& batches,
                            const TargetCoding& coding) {
  return subtrees.count(batches.data().graph, colouring_features(model, batches), batches.members(),
                        coding.kind == TargetKind::kNumber);
}

}  // namespace hiergraph
