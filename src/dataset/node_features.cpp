#include "dataset/node_features.h"

#include <algorithm>

namespace hiergraph {

Index row_count(const FeatureMatrix& matrix) {
  if (const auto* dense = std::get_if<Matrix>(&matrix)) return dense->rows();
  if (const auto* mapped = std::get_if<MappedMatrix>(&matrix)) return mapped->rows;
  const auto* sparse = std::get_if<SparseMatrix>(&matrix);
  return sparse != nullptr ? sparse->rows() : 0;
}

FeatureMatrix select_rows(const FeatureMatrix& matrix, std::span<const NodeId> rows) {
  if (const auto* dense = std::get_if<Matrix>(&matrix)) return select_rows(dense->view(), rows);
  if (const auto* mapped = std::get_if<MappedMatrix>(&matrix)) {
    Matrix result(std::ssize(rows), mapped->columns);
    for (Index i = 0; i < result.rows(); ++i)
      mapped->for_each(rows[i], [&](NodeId column, float value) { result[i][column] = value; });
    return result;
  }
  return select_rows(std::get<SparseMatrix>(matrix), rows);
}

Index column_count(const FeatureMatrix& matrix) {
  if (const auto* dense = std::get_if<Matrix>(&matrix)) return dense->columns();
  if (const auto* mapped = std::get_if<MappedMatrix>(&matrix)) return mapped->columns;
  const auto* sparse = std::get_if<SparseMatrix>(&matrix);
  return sparse != nullptr ? sparse->columns : 0;
}

std::vector<NodeId> compact_rows(std::vector<NodeId>& row_of) {
  std::vector<NodeId> rows = row_of;
  std::erase(rows, kNone);
  std::ranges::sort(rows);
  for (NodeId& row : row_of) {
    if (row != kNone) row = static_cast<NodeId>(std::ranges::lower_bound(rows, row) - rows.begin());
  }
  return rows;
}

void release_pages(const FeatureMatrix& matrix, Index begin, Index end) {
  const auto* mapped = std::get_if<MappedMatrix>(&matrix);
  if (mapped == nullptr || begin >= end) return;
  const Index row_bytes = mapped->columns * mapped->item_size;
  mapped->file->release(mapped->data + begin * row_bytes, mapped->data + end * row_bytes);
}

}  // namespace hiergraph
