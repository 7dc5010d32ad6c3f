#include "models/trees/target_projection.h"

#include <cmath>

#include "autograd/eager.h"

namespace hiergraph {
namespace {

constexpr Index kMaxTargets = 48;
constexpr const char* kCodeMatrix = "trees.label_codes";
constexpr const char* kPriorMatrix = "trees.label_priors";

bool has_two_classes(TargetKind kind, Index label_column_count) {
  return kind == TargetKind::kClass && label_column_count == 2;
}

}  // namespace

void TargetProjection::fit(TargetKind kind, const SparseMatrix& labels, std::uint64_t seed,
                           nn::Weights& weights) {
  if (labels.columns <= kMaxTargets) return;
  Matrix codes(labels.columns, kMaxTargets), priors(1, labels.columns);
  Random random(seed, "label codes");
  std::vector<double> counts(labels.columns, 0.5);
  double total = 1;
  for (NodeId v = 0; v < labels.rows(); ++v) {
    labels.for_each(v, [&](NodeId column, float value) { counts[column] += value; });
    total += labels.row_size(v) > 0 ? 1 : 0;
  }
  for (Index c = 0; c < labels.columns; ++c) {
    for (float& value : codes.row(c)) value = random.below(2) == 0 ? -1 : 1;
    priors[0][c] =
        static_cast<float>(std::log(counts[c] / (total - (kind == TargetKind::kMulti ? counts[c] : 0))));
  }
  weights[kCodeMatrix] = std::move(codes);
  weights[kPriorMatrix] = std::move(priors);
}

Index TargetProjection::count_targets(TargetKind kind, Index label_column_count) {
  return has_two_classes(kind, label_column_count) ? 1 : std::min(label_column_count, kMaxTargets);
}

TargetProjection::TargetProjection(TargetKind kind, Index label_column_count, const nn::Weights& weights)
    : kind_(kind), is_binary_(has_two_classes(kind, label_column_count)) {
  if (label_column_count <= kMaxTargets) return;
  codes_ = &nn::find_weights(weights, kCodeMatrix, label_column_count, kMaxTargets);
  priors_ = &nn::find_weights(weights, kPriorMatrix, 1, label_column_count);
}

kernels::LossKind TargetProjection::get_loss() const {
  if (codes_ != nullptr || kind_ == TargetKind::kNumber) return kernels::LossKind::kSquared;
  return is_binary_ || kind_ == TargetKind::kMulti ? kernels::LossKind::kLogistic
                                                   : kernels::LossKind::kSoftmax;
}

Matrix TargetProjection::encode_labels(const SparseMatrix& labels) const {
  if (codes_ != nullptr) return nn::multiply(labels, *codes_);
  if (!is_binary_) return to_dense(labels);
  Matrix second_class(2, 1);
  second_class[1][0] = 1;
  return nn::multiply(labels, second_class);
}

Matrix TargetProjection::decode_margins(Matrix margins) const {
  if (is_binary_) {
    Matrix second_class(1, 2);
    second_class[0][1] = 1;
    return nn::multiply(margins, second_class);
  }
  if (codes_ == nullptr) return margins;
  // A code's mean product with the margins estimates its class's probability. An estimate of 1 must outweigh
  // the prior, by odds of about 20.
  Matrix outputs = nn::multiply(margins, nn::transposed(*codes_));
  for (Index row = 0; row < outputs.rows(); ++row) {
    for (Index c = 0; c < outputs.columns(); ++c)
      outputs[row][c] = std::lerp((*priors_)[0][c], 3.0F, outputs[row][c] / kMaxTargets);
  }
  return outputs;
}

}  // namespace hiergraph
