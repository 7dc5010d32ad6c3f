#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <variant>

#include "core/config.h"
#include "core/pages.h"
#include "core/sparse.h"
#include "table/tokens.h"

namespace hiergraph {

enum class ColumnType : std::uint8_t { kNumber, kNumberAmongWords, kBoolean, kDate, kCategory, kText };

// Finite numbers in a mapped file, row after row without padding.
struct MappedMatrix {
  std::shared_ptr<const MappedFile> file;
  const char* data = nullptr;
  Index rows = 0, columns = 0, item_size = 0;
  float (*convert)(const char* item) = nullptr;  // null if the items are floats

  // Calls `visit(column, value)` for each value of a row.
  template <class Visit>
  void for_each(Index row, Visit visit) const {
    const char* item = data + row * columns * item_size;
    for (NodeId column = 0; column < columns; ++column, item += item_size) {
      float value = 0;
      if (convert == nullptr) std::memcpy(&value, item, sizeof(value));
      visit(column, convert == nullptr ? value : convert(item));
    }
  }
};

using FeatureMatrix = std::variant<std::monostate, Matrix, SparseMatrix, MappedMatrix>;

Index row_count(const FeatureMatrix& matrix);
Index column_count(const FeatureMatrix& matrix);
FeatureMatrix select_rows(const FeatureMatrix& matrix, std::span<const NodeId> rows);

// Renumbers the rows in `row_of` from 0, in their original order, and returns their original indices.
std::vector<NodeId> compact_rows(std::vector<NodeId>& row_of);

// Takes these rows of a mapped matrix out of the resident set, and leaves any other matrix as it is. Other
// threads may read meanwhile.
void release_pages(const FeatureMatrix& matrix, Index begin, Index end);

// Calls `visit(column, value)` for each value of a row that is not zero. A row of kNone has none.
template <class Visit>
void for_each_nonzero(const FeatureMatrix& matrix, NodeId row, Visit visit) {
  if (row == kNone) return;
  if (const auto* sparse = std::get_if<SparseMatrix>(&matrix)) {
    sparse->for_each(row, visit);
  } else if (const auto* dense = std::get_if<Matrix>(&matrix)) {
    for (NodeId column = 0; column < dense->columns(); ++column) {
      if ((*dense)[row][column] != 0) visit(column, (*dense)[row][column]);
    }
  } else if (const auto* mapped = std::get_if<MappedMatrix>(&matrix)) {
    mapped->for_each(row, [&](NodeId column, float value) {
      if (value != 0) visit(column, value);
    });
  }
}

// The feature columns and the feature matrix as they were read, with the options for encoding them.
struct NodeFeatures {
  Table table{};
  std::vector<NodeId> table_row{};  // of each node, or kNone
  FeatureMatrix matrix{};
  std::vector<NodeId> matrix_row{};  // of each node, or kNone

  std::map<std::string, ColumnType> forced_types{};
  DateOrder date_order = DateOrder::kInferred;
  bool keeps_outliers = false;
  std::shared_ptr<TokenCache> tokens = std::make_shared<TokenCache>();  // of `table`
};

}  // namespace hiergraph
