#pragma once

#include <span>
#include <utility>
#include <vector>

#include "dataset/node_features.h"
#include "graph/outliers.h"

namespace hiergraph {

// The inliers of one column of a feature matrix, and what replaces the other values.
struct MatrixColumnLimits {
  ValueRange range{};
  // The absolute value that an outlier takes: standardized, or in a matrix of counts as read. It is 0 unless
  // outliers are frequent enough to be a signal.
  float outlier_magnitude = 0;
};

struct MatrixStatistics {
  struct ColumnSums {
    double sum = 0, squared_sum = 0, min = 0, max = 0;  // `min` and `max` include 0
    Index outlier_count = 0;
  };

  std::vector<ColumnSums> columns;
  double row_count = 0, nonzero_count = 0;
  Index outlier_count = 0;
  std::pair<NodeId, NodeId> first_outlier{kNone, kNone};  // its row and column in the matrix
};

// Sums the non-zero values in the matrix rows of `nodes`, and only counts those outside `limits`. `limits` is
// empty, or has one entry for all columns, or one for each column.
MatrixStatistics measure_matrix(const NodeFeatures& features, std::span<const NodeId> nodes,
                                std::span<const MatrixColumnLimits> limits = {});

// Returns the limits of each column, from a sample of `nodes`.
std::vector<MatrixColumnLimits> fit_column_limits(const NodeFeatures& features,
                                                  std::span<const NodeId> nodes);

// Returns one limit for all values of a sparse matrix of counts, from a sample of `nodes`.
MatrixColumnLimits fit_count_limits(const NodeFeatures& features, std::span<const NodeId> nodes);

}  // namespace hiergraph
