#pragma once

#include <cstdint>

#include "models/paths/path_steps.h"

namespace hiergraph {

// Returns the mean of each column of `x` over the rows where `mask` is 1.
Matrix compute_masked_means(const Matrix& x, const Matrix& mask);

// Subtracts those means where `mask` is 1, and zeroes `x` where it is 0.
void centre_masked(Matrix& x, const Matrix& mask);

// Ridge regression on the matrices of several paths. A path's matrix is the product of its steps, and is
// never formed, so a hub costs no more than its edges. Paths with a common prefix share its products.
class PathRidge {
 public:
  struct Solution {
    std::vector<NodeValues> coefficients;  // for the ends of each path, as `PathSteps::aggregate` takes them
    Matrix intercepts;                     // one row
  };

  // The regression has a row for each of `nodes`.
  PathRidge(PathSteps& steps, std::vector<Path> paths, std::span<const NodeId> nodes);

  std::span<const NodeId> get_ends(Index path) const { return steps_[path].ends; }

  // Updates the paths' variances towards the maximum of the marginal likelihood of `targets`, and returns the
  // paths.
  std::vector<Path> fit_variances(const Matrix& targets, std::uint64_t seed);

  // Each column is a regression of its own, on the rows where `mask` is 1. It does not depend on the other
  // entries of `targets`, where `mask` must be 0.
  Solution solve(const Matrix& targets, const Matrix& mask) const;

 private:
  struct DualSolution {
    Matrix duals, residuals;
  };

  std::vector<Matrix> make_path_matrices(Index column_count) const;
  void multiply_transposed(const Matrix& x, std::vector<Matrix>& products) const;
  void sum_paths(std::vector<Matrix>& terms, float exponent) const;
  DualSolution solve_dual(const Matrix& targets, const Matrix& mask) const;

  std::vector<Path> paths_;
  std::vector<StepMatrix> steps_;  // the last of each path; for the empty path, only its ends
  std::vector<SparseMatrix> transposed_steps_;
};

}  // namespace hiergraph
