#pragma once

#include <cstdint>
#include <span>

#include "autograd/parameters.h"

// Two ridge regressions of the targets on a design matrix: a linear one, and one on random Fourier features
// (Rahimi and Recht, 2007), which approximates a Gaussian kernel. Each is fitted once without each fold, and
// once on all rows.
namespace hiergraph {

inline constexpr NodeId kTreeFoldCount = 8;  // as a fold, it selects the fit on all rows
inline constexpr Index kFourierColumnCount = 256;

// The last column of `design` must be the constant 1. Row i is in fold `folds[i]`. Adds the frequencies and
// coefficients to `weights`.
void fit_fold_regressions(const Matrix& design, const Matrix& targets, std::span<const NodeId> folds,
                          std::uint64_t seed, nn::Weights& weights);

// Applies the regressions to the rows of one design matrix. `weights` must outlive it.
class FoldRegressions {
 public:
  struct Estimates {
    Matrix linear, kernel;
  };

  FoldRegressions(Matrix design, Index output_count, const nn::Weights& weights);

  // Returns the estimates of the regressions that were fitted without `fold`.
  Estimates estimate_targets(NodeId fold) const;

 private:
  Matrix design_, fourier_features_;
  Index output_count_;
  const nn::Weights& weights_;
};

}  // namespace hiergraph
