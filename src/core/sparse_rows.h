#pragma once

#include <vector>

#include "core/parallel.h"
#include "core/sparse.h"

namespace hiergraph {

// A matrix whose row i holds what `fill(i, matrix)` adds. Rows are made side by side.
template <class Fill>
SparseMatrix make_rows(Index rows, Index columns, const Fill& fill) {
  constexpr Index kPieceRows = 1024;
  const Index size = thread_count() == 1 ? std::max<Index>(rows, 1) : kPieceRows;
  std::vector<SparseMatrix> pieces(divide_up(rows, size));
  parallel_ranges(rows, size, [&](Index begin, Index end) {
    SparseMatrix piece{.columns = columns};
    for (Index i = begin; i < end; ++i) {
      fill(i, piece);
      piece.end_row();
    }
    pieces[begin / size] = std::move(piece);
  });
  return pieces.size() == 1 ? std::move(pieces[0]) : stack_rows(pieces, columns);
}

}  // namespace hiergraph
