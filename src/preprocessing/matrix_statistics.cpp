#include "preprocessing/matrix_statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/parallel.h"

namespace hiergraph {
namespace {

// Calls `visit(row)` for the matrix row of each of `nodes` that has one. A mapped file is read in its own
// order and released every `block_size` rows, so that little of it is resident at a time.
template <class Visit>
void for_each_matrix_row(const NodeFeatures& features, std::span<const NodeId> nodes, Index block_size,
                         Visit visit) {
  std::vector<NodeId> rows = select(features.matrix_row, nodes);
  std::erase(rows, kNone);
  if (std::holds_alternative<MappedMatrix>(features.matrix)) std::ranges::sort(rows);
  for (Index begin = 0; begin < std::ssize(rows); begin += block_size) {
    const auto block = std::span(rows).subspan(begin, std::min(block_size, std::ssize(rows) - begin));
    for (const NodeId row : block) visit(row);
    release_pages(features.matrix, block.front(), block.back() + 1);
  }
}

template <class Visit>
void for_each_sampled_row(const NodeFeatures& features, std::span<const NodeId> nodes, Visit visit) {
  constexpr Index kMaxValues = 1 << 23, kMinRows = 256, kMaxRows = 4096, kBlockSize = 64;
  const Index count =
      std::min(std::ssize(nodes), std::clamp(kMaxValues / column_count(features.matrix), kMinRows, kMaxRows));
  std::vector<NodeId> sample(count);
  for (Index i = 0; i < count; ++i) sample[i] = nodes[i * std::ssize(nodes) / count];
  for_each_matrix_row(features, sample, kBlockSize, visit);
}

}  // namespace

MatrixStatistics measure_matrix(const NodeFeatures& features, std::span<const NodeId> nodes,
                                std::span<const MatrixColumnLimits> limits) {
  constexpr Index kValuesPerBlock = 1 << 22;
  MatrixStatistics result{std::vector<MatrixStatistics::ColumnSums>(column_count(features.matrix))};
  if (result.columns.empty()) return result;
  for_each_matrix_row(
      features, nodes, divide_up(kValuesPerBlock, column_count(features.matrix)), [&](NodeId row) {
        ++result.row_count;
        for_each_nonzero(features.matrix, row, [&](NodeId column, double value) {
          MatrixStatistics::ColumnSums& sums = result.columns[column];
          if (!limits.empty() && !limits[limits.size() == 1 ? 0 : column].range.contains(value)) {
            ++sums.outlier_count;
            if (result.outlier_count++ == 0 || row < result.first_outlier.first)
              result.first_outlier = {row, column};
            return;
          }
          sums.sum += value;
          sums.squared_sum += value * value;
          sums.min = std::min(sums.min, value);
          sums.max = std::max(sums.max, value);
          ++result.nonzero_count;
        });
      });
  return result;
}

std::vector<MatrixColumnLimits> fit_column_limits(const NodeFeatures& features,
                                                  std::span<const NodeId> nodes) {
  std::vector<std::vector<float>> columns(column_count(features.matrix));
  for_each_sampled_row(features, nodes, [&](NodeId row) {
    for (std::vector<float>& values : columns) values.push_back(0);
    for_each_nonzero(features.matrix, row,
                     [&](NodeId column, float value) { columns[column].back() = value; });
  });
  std::vector<MatrixColumnLimits> limits(columns.size());
  parallel_for(std::ssize(columns), [&](Index c) {
    ValueRange& range = limits[c].range = find_inlier_range({columns[c].begin(), columns[c].end()});
    range = {std::min(range.min, 0.0), std::max(range.max, 0.0)};  // a sparse matrix does not store its zeros
  });
  return limits;
}

MatrixColumnLimits fit_count_limits(const NodeFeatures& features, std::span<const NodeId> nodes) {
  constexpr double kMaxRatioToQuantile = 30;
  std::vector<float> values;
  for_each_sampled_row(features, nodes, [&](NodeId row) {
    for_each_nonzero(features.matrix, row, [&](NodeId, float value) { values.push_back(std::abs(value)); });
  });
  const Index rank = std::max<Index>(3, std::ssize(values) / 1000);
  if (10 * rank > std::ssize(values)) return {};
  std::ranges::nth_element(values, values.begin() + rank, std::greater());
  return {{-kMaxRatioToQuantile * values[rank], kMaxRatioToQuantile * values[rank]}, values[rank]};
}

}  // namespace hiergraph
