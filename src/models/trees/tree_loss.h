#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "kernels/kernels.h"

namespace hiergraph {

// Writes one row's probabilities, or its numbers, to `predictions`. Returns its loss, whose gradient with
// respect to `margins` is `predictions - targets`.
inline double compute_row_loss(kernels::LossKind kind, std::span<const float> margins, const float* targets,
                               float* predictions) {
  double loss = 0;
  const Index count = std::ssize(margins);
  if (kind == kernels::LossKind::kSoftmax) {
    const float largest = std::ranges::max(margins);
    float sum = 0;
    for (Index c = 0; c < count; ++c) {
      sum += predictions[c] = std::exp(margins[c] - largest);
      loss += targets[c] * (largest - margins[c]);
    }
    for (Index c = 0; c < count; ++c) predictions[c] /= sum;
    return loss + std::log(sum);
  }
  for (Index c = 0; c < count; ++c) {
    const float margin = margins[c];
    if (kind == kernels::LossKind::kLogistic) {
      predictions[c] = 1 / (1 + std::exp(-margin));
      loss += std::max(margin, 0.0F) - targets[c] * margin + std::log1p(std::exp(-std::abs(margin)));
    } else {
      predictions[c] = margin;
      loss += (margin - targets[c]) * (margin - targets[c]) / 2;
    }
  }
  return loss;
}

}  // namespace hiergraph
