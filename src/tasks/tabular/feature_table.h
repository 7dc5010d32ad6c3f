#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/matrix.h"

// The input of a model that predicts from a row of numbers for each edge or dated query.
namespace hiergraph {

// Bits that describe a column of the trees' input.
using ColumnFlags = std::uint8_t;
inline constexpr ColumnFlags kStructureColumn = 0;
inline constexpr ColumnFlags kOwnColumn = 1;        // from the predicted row alone
inline constexpr ColumnFlags kScoreColumn = 2;      // part of a score block; see TreeLayout
inline constexpr ColumnFlags kLabelColumn = 4;      // depends on the labels of other rows
inline constexpr ColumnFlags kHierarchyColumn = 8;  // depends on the hierarchy
inline constexpr ColumnFlags kEndpointMeanColumn = 16;

// Collects one row of that input. The flags are the same for all rows of a model.
struct RowWriter {
  std::vector<float> values;
  std::vector<ColumnFlags> flags;

  void clear() {
    values.clear();
    flags.clear();
  }
  void add(ColumnFlags column_flags, double value) {
    values.push_back(static_cast<float>(value));
    flags.push_back(column_flags);
  }
  void add(ColumnFlags column_flags, std::span<const float> columns, float scale = 1) {
    for (const float value : columns) add(column_flags, scale * value);
  }
  // Adds an estimate of each target from the labels of other rows.
  void add_scores(std::span<const float> scores, float scale = 1, ColumnFlags more_flags = 0) {
    add(kScoreColumn | kLabelColumn | more_flags, scores, scale);
  }
};

struct FeatureTable {
  std::vector<ColumnFlags> flags{};  // of each column
  Matrix values{};
};

// Receives some rows of a table, and their indices among the rows that were requested.
using BlockConsumer = std::function<void(std::span<const NodeId> indices, const FeatureTable& block)>;

// Returns a consumer that assembles a table of `row_count` rows in `table`.
inline BlockConsumer collect_blocks(Index row_count, FeatureTable& table) {
  return [row_count, &table](std::span<const NodeId> indices, const FeatureTable& block) {
    if (table.flags.empty()) table = {block.flags, {row_count, block.values.columns()}};
    for (Index i = 0; i < std::ssize(indices); ++i)
      std::ranges::copy(block.values.row(i), table.values[indices[i]]);
  };
}

}  // namespace hiergraph
