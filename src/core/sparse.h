#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/matrix.h"
#include "core/types.h"

namespace hiergraph {

// Compressed sparse rows. Fill it a row at a time, with `add` and `end_row`.
struct SparseMatrix {
  Index columns = 0;
  std::vector<Index> offsets{0};
  std::vector<NodeId> indices{};
  std::vector<float> values{};

  NodeId rows() const { return static_cast<NodeId>(offsets.size() - 1); }
  Index entries() const { return std::ssize(indices); }
  Index row_size(Index row) const { return offsets[row + 1] - offsets[row]; }
  std::span<const NodeId> indices_of(Index row) const {
    return std::span(indices).subspan(offsets[row], row_size(row));
  }
  std::span<const float> values_of(Index row) const {
    return std::span(values).subspan(offsets[row], row_size(row));
  }
  std::span<float> values_of(Index row) { return std::span(values).subspan(offsets[row], row_size(row)); }

  // Calls `visit(column, value)` for each entry of a row.
  template <class Visit>
  void for_each(Index row, Visit visit) const {
    for (Index e = offsets[row], end = offsets[row + 1]; e < end; ++e) visit(indices[e], values[e]);
  }

  void add(Index column, double value) {
    indices.push_back(static_cast<NodeId>(column));
    values.push_back(static_cast<float>(value));
  }
  void end_row() { offsets.push_back(entries()); }

  bool operator==(const SparseMatrix&) const = default;
};

// The result's rows are sorted. `origins`, if given, receives each entry's position in `matrix`.
SparseMatrix transpose(const SparseMatrix& matrix, std::vector<std::uint32_t>* origins = nullptr);

// Row i of the result is row `rows[i]`, or is empty where that is kNone.
SparseMatrix select_rows(const SparseMatrix& matrix, std::span<const NodeId> rows);

// The rows of all the parts, one part after another.
SparseMatrix stack_rows(std::span<const SparseMatrix> parts, Index columns);

// Row i has a 1 in column `picks[i]`, or is empty where that is kNone.
SparseMatrix selection(std::span<const NodeId> picks, Index columns);

// Row g lists the items i with `group_of[i] == g`, ascending.
SparseMatrix members_of(std::span<const NodeId> group_of, Index groups);

// The same with rows that sum to 1: its product with a matrix gives the mean row of each group.
SparseMatrix group_means(std::span<const NodeId> group_of, Index groups);

std::vector<double> row_sums(const SparseMatrix& matrix);

SparseMatrix to_sparse(ConstView dense);
Matrix to_dense(const SparseMatrix& matrix);

// 0, 1, ..., count - 1.
std::vector<NodeId> sequence(Index count);

// For each of `count` items its position in `items`, or kNone. Inverts a permutation.
std::vector<NodeId> positions_in(std::span<const NodeId> items, Index count);

// Replaces each item i by `numbers[i]`.
void renumber(std::span<NodeId> items, std::span<const NodeId> numbers);

// For each column its position in the one row that holds it.
std::vector<NodeId> positions_in_rows(const SparseMatrix& members);

// Element i of the result is `values[picks[i]]`.
template <class T>
std::vector<T> select(const std::vector<T>& values, std::span<const NodeId> picks) {
  std::vector<T> result;
  result.reserve(picks.size());
  for (const NodeId pick : picks) result.push_back(values[pick]);
  return result;
}

}  // namespace hiergraph
