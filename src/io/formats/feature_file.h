#pragma once

#include "dataset/dataset.h"
#include "io/files.h"

namespace hiergraph {

// The entries of a sparse matrix, in any order.
struct SparseEntries {
  std::vector<Index> rows{}, columns{};
  std::vector<float> values{};

  void add(Index row, Index column, float value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }

  // Rows come sorted, with repeats added up and without zeros. Refuses a shape past the limits, or entries
  // outside it.
  SparseMatrix to_matrix(const std::string& name, Index row_count, Index column_count) const;
};

// From a .npy or .npz file, which may be compressed.
FeatureMatrix read_feature_matrix(File file);

// A large, plain .npy file, checked and left on disk. Nothing for any other file.
std::optional<MappedMatrix> map_feature_matrix(const std::string& path);

}  // namespace hiergraph
