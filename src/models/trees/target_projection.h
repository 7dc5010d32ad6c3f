#pragma once

#include "autograd/parameters.h"
#include "preprocessing/targets.h"

namespace hiergraph {

// Maps labels to the trees' few dense targets, and their margins back to a network's outputs. Two classes are
// one target. Many classes or labels are regressed through random codes (Hsu et al., 2009).
class TargetProjection {
 public:
  // Adds what the constructor reads to `weights`.
  static void fit(TargetKind kind, const SparseMatrix& labels, std::uint64_t seed, nn::Weights& weights);

  static Index count_targets(TargetKind kind, Index label_column_count);

  // `weights` must outlive the projection.
  TargetProjection(TargetKind kind, Index label_column_count, const nn::Weights& weights);

  kernels::LossKind get_loss() const;
  Matrix encode_labels(const SparseMatrix& labels) const;
  Matrix decode_margins(Matrix margins) const;

 private:
  TargetKind kind_;
  bool is_binary_;
  const Matrix* codes_ = nullptr;  // a row for each class, or null without random codes
  const Matrix* priors_ = nullptr;
};

}  // namespace hiergraph
