#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "core/sparse.h"

namespace hiergraph {

// The columns of the trees' input: first the score blocks, then all others. A score block has a column for
// each output, which is an estimate of that output's target.
struct TreeLayout {
  Index output_count = 0;
  Index score_block_count = 0;
  Index column_count = 0;
  Index landmark_column_count = 0;                             // the last columns
  Index first_relation_column = 0, relation_column_count = 0;  // see relation_columns.h

  Index get_score_column(Index block, Index output) const { return block * output_count + output; }
  Index get_first_landmark_column() const { return column_count - landmark_column_count; }
  Index get_score_column_count() const { return score_block_count * output_count; }
};

struct BoostingRows {
  Matrix features, targets;
};

// Returns `max_count` random elements of `items`, or all of them, in ascending order.
inline std::vector<NodeId> sample_at_most(std::vector<NodeId> items, Index max_count, Random random) {
  if (std::ssize(items) > max_count) {
    random.shuffle(items);
    items.resize(max_count);
  }
  std::ranges::sort(items);
  return items;
}

}  // namespace hiergraph
