#pragma once

#include "autograd/operator.h"
#include "core/sparse.h"

// Products of host matrices, at once and without gradients: for preparing inputs, and for baselines.
namespace hiergraph::nn {

// out = finish(scale * matrix x)
inline void multiply(const SparseMatrix& matrix, ConstView x, View out, float scale = 1,
                     const kernels::Finish& finish = {}) {
  kernels::run_cpu(kernels::SparseProduct{view_of(matrix), x, out, scale, finish});
}

inline Matrix multiply(const SparseMatrix& matrix, const Matrix& x) {
  Matrix out(matrix.rows(), x.columns());
  multiply(matrix, x.view(), out.view());
  return out;
}

inline Matrix multiply(const Matrix& a, const Matrix& b) {
  Matrix out(a.rows(), b.columns());
  kernels::run_cpu(kernels::Matmul{a.view(), b.view(), out.view()});
  return out;
}

// a^T b
inline Matrix multiply_transposed(const Matrix& a, const Matrix& b) {
  Matrix out(a.columns(), b.columns());
  Matrix scratch(kernels::partial_sums(a.rows(), out.view().size()) * a.columns(), b.columns());
  kernels::run_cpu(kernels::MatmulTransposed{a.view(), b.view(), {out.view()}, scratch.view()});
  return out;
}

inline Matrix transposed(const Matrix& x) {
  Matrix out(x.columns(), x.rows());
  kernels::run_cpu(kernels::Transpose{x.view(), out.view()});
  return out;
}

// Rows: the mean of each column, and its variance.
inline Matrix moments_of(const Matrix& x) {
  Matrix moments(2, x.columns());
  kernels::run_cpu(kernels::ColumnMoments{x.view(), moments.view()});
  return moments;
}

// To mean 0 and deviation `gain` in each column.
inline void standardise(Matrix& x, const Matrix& moments, float gain = 1) {
  Matrix affine(2, x.columns());
  std::ranges::fill(affine.row(0), gain);
  kernels::run_cpu(kernels::BatchNorm{x.view(), moments.view(), affine.view(), x.view()});
}

inline Matrix unit_rows(Matrix x) {
  kernels::run_cpu(kernels::Normalize{x.view(), x.view()});
  return x;
}

}  // namespace hiergraph::nn
