#include "models/eigensystem.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace hiergraph {
namespace {

Eigen::MatrixXd to_eigen(const Matrix& matrix) {
  return Eigen::MatrixXd::NullaryExpr(matrix.rows(), matrix.columns(),
                                      [&](Index r, Index c) { return double{matrix[r][c]}; });
}

Matrix from_eigen(const Eigen::MatrixXd& source) {
  Matrix matrix(source.rows(), source.cols());
  for (Index r = 0; r < matrix.rows(); ++r) {
    for (Index c = 0; c < matrix.columns(); ++c) matrix[r][c] = static_cast<float>(source(r, c));
  }
  return matrix;
}

}  // namespace

Eigensystem compute_eigensystem(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(to_eigen(symmetric));
  const Eigen::VectorXf values = solver.eigenvalues().reverse().cast<float>();
  return {{values.begin(), values.end()}, from_eigen(solver.eigenvectors().rowwise().reverse())};
}

Matrix compute_whitening(const Matrix& gram) {
  Eigen::MatrixXd regularised = to_eigen(gram);
  regularised.diagonal().array() += 1e-5 * regularised.trace() + 1e-20;
  return from_eigen(regularised.llt().matrixU().solve(Eigen::MatrixXd::Identity(gram.rows(), gram.rows())));
}

}  // namespace hiergraph
