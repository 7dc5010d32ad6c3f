#pragma once

#include <vector>

#include "evaluation/validation.h"
#include "kernels/kernels.h"
#include "preprocessing/targets.h"

namespace hiergraph {

inline kernels::LossKind loss_kind(const TargetCoding& coding) {
  if (coding.kind == TargetKind::kClass) return kernels::LossKind::kSoftmax;
  return coding.kind == TargetKind::kMulti ? kernels::LossKind::kLogistic : kernels::LossKind::kSquared;
}

// Calibrated logits are sharpness * (logit + offset).
struct Calibration {
  double sharpness = 1;
  std::vector<float> offsets{};  // for each class, or none
};

// Probabilities, or the numbers themselves. Extra columns of `outputs` are dropped.
Matrix to_predictions(const TargetCoding& coding, ConstView outputs, const Calibration& calibration);

// How predictions compare with others on the same nodes.
Validation validate(const TargetCoding& coding, ConstView predictions, const SparseMatrix& truth);

// Temperature scaling (Guo et al., 2017), which changes no decision. Offsets (Alexandari et al., 2020) also
// correct for classes whose share of the training labels is not their share of the nodes; they are kept only
// if they validate better.
Calibration calibrate(const TargetCoding& coding, ConstView outputs, const SparseMatrix& truth,
                      bool with_offsets);

}  // namespace hiergraph
