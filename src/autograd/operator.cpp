#include "autograd/operator.h"

#include <algorithm>

namespace hiergraph::nn {
namespace {

constexpr Index kBandRows = 256;       // at width 32, a first-level cache
constexpr Index kMinBandEntries = 32;  // of a column, to pay for its partial sum

void transpose_into(SparseOperator::Transposed& result, const SparseMatrix& matrix) {
  result.matrix = make_operator(transpose(matrix, &result.origins));
  result.origins.resize(padded(matrix.entries()));
}

}  // namespace

const SparseMatrix& SparseOperator::matrix() const {
  if (is_lazy()) std::call_once(matrix_built_, [&] { matrix_ = make_rows_(sequence(rows_)); });
  return matrix_;
}

const SparseOperator::Transposed& SparseOperator::transposed() const {
  std::call_once(transposed_built_, [&] { transpose_into(transposed_, matrix()); });
  return transposed_;
}

const SparseOperator::Transposed& SparseOperator::banded_transpose() const {
  const Index rows = matrix().rows(), columns = columns_;
  const Index bands = std::min(rows / kBandRows, matrix_.entries() / (kMinBandEntries * columns + 1));
  if (bands <= 1) return transposed();
  std::call_once(banded_built_, [&] {
    SparseMatrix shifted = matrix_;
    shifted.columns = bands * columns;
    for (Index row = 0; row < rows; ++row) {
      const auto shift = static_cast<NodeId>(row * bands / rows * columns);
      for (Index e = shifted.offsets[row]; e < shifted.offsets[row + 1]; ++e) shifted.indices[e] += shift;
    }
    transpose_into(banded_, shifted);
    std::vector<NodeId> column_of = sequence(shifted.columns);
    for (NodeId& column : column_of) column = static_cast<NodeId>(column % columns);
    banded_.band_sums = make_operator(members_of(column_of, columns));
  });
  return banded_;
}

}  // namespace hiergraph::nn
