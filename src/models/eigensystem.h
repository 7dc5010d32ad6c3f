#pragma once

#include <vector>

#include "core/matrix.h"

// Factorisations of small symmetric matrices, in double precision.
namespace hiergraph {

struct Eigensystem {
  std::vector<float> values;  // descending
  Matrix vectors;             // a column for each value
};

Eigensystem compute_eigensystem(const Matrix& symmetric);

// Returns a W with W^T `gram` W = I, up to a small regularisation. `gram` is positive semidefinite.
Matrix compute_whitening(const Matrix& gram);

}  // namespace hiergraph
