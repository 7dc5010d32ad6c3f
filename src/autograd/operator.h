#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/sparse.h"
#include "kernels/kernels.h"

namespace hiergraph::nn {

class SparseOperator;

// Shared by the tapes that use it.
using Operator = std::shared_ptr<const SparseOperator>;

// A fixed sparse matrix. Backward passes gather over its transpose, which is built when first needed.
class SparseOperator {
 public:
  struct Transposed {
    Operator matrix;
    std::vector<std::uint32_t> origins;  // each entry's position in the original; padded like a row
    Operator band_sums;
  };

  using RowMaker = std::function<SparseMatrix(std::span<const NodeId>)>;

  explicit SparseOperator(SparseMatrix matrix, bool symmetric = false)
      : rows_(matrix.rows()), columns_(matrix.columns), symmetric_(symmetric), matrix_(std::move(matrix)) {}
  // A lazy one makes the rows that are selected, and all of them only if `matrix` is called.
  SparseOperator(Index rows, Index columns, RowMaker make_rows)
      : rows_(rows), columns_(columns), make_rows_(std::move(make_rows)) {}

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  bool is_lazy() const { return static_cast<bool>(make_rows_); }
  SparseMatrix select(std::span<const NodeId> rows) const {
    return is_lazy() ? make_rows_(rows) : select_rows(matrix_, rows);
  }
  const SparseMatrix& matrix() const;
  bool is_symmetric() const { return symmetric_; }

  const Transposed& transposed() const;

  // The transposes of bands of rows, stacked, and the matrix that adds their products up. With long columns,
  // as words have, a band's gather then stays in one core's cache. Otherwise there is one band, and no such
  // matrix.
  const Transposed& banded_transpose() const;

 private:
  Index rows_, columns_;
  bool symmetric_ = false;
  RowMaker make_rows_;

  mutable SparseMatrix matrix_;
  mutable std::once_flag matrix_built_, transposed_built_, banded_built_;
  mutable Transposed transposed_, banded_;
};

inline Operator make_operator(SparseMatrix matrix, bool symmetric = false) {
  return std::make_shared<SparseOperator>(std::move(matrix), symmetric);
}

inline Operator lazy_operator(Index rows, Index columns, SparseOperator::RowMaker make_rows) {
  return std::make_shared<SparseOperator>(rows, columns, std::move(make_rows));
}

// The first row of each graph of a batch, and the end of the last. Null for one block of all rows.
using Blocks = std::shared_ptr<const std::vector<Index>>;

inline kernels::Blocks view_of(const Blocks& blocks) {
  return blocks ? kernels::Blocks{std::ssize(*blocks) - 1, blocks->data()} : kernels::Blocks{};
}

inline kernels::SparseView view_of(const SparseMatrix& matrix) {
  return {matrix.rows(), matrix.entries(), matrix.offsets.data(), matrix.indices.data(),
          matrix.values.data()};
}

}  // namespace hiergraph::nn
