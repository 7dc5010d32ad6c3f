#pragma once

#include "dataset/dataset.h"
#include "preprocessing/features.h"

// Memory estimates for a dataset and its encoded features, which the estimate of every job builds on. They
// sample nodes by index, so they do not depend on the order of the input rows.
namespace hiergraph {

inline constexpr double kSparseEntryBytes = sizeof(float) + sizeof(NodeId);

// Of a row of a Matrix.
inline double row_bytes(Index column_count) {
  return sizeof(float) * static_cast<double>(padded(column_count));
}

// Returns the bytes of the program, the graph, the ids, the labels, the node table, and a feature matrix that
// is not memory-mapped.
double estimate_dataset_bytes(const Dataset& data);

struct FeatureFootprint {
  bool is_sparse = false;
  double bytes_per_node = 0;        // of one copy of the encoded features
  double token_bytes_per_node = 0;  // of the tokenized text columns, which a job keeps
};

FeatureFootprint estimate_features(const FeatureEncoding& encoding, const Dataset& data);

}  // namespace hiergraph
