#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/prefetch.h"
#include "core/sparse.h"

namespace hiergraph {

inline void prefetch_row(const Matrix& matrix, Index row) {
  prefetch(matrix[row], padded(matrix.columns()) / kRowPadding);
}

// Finds vectors with a large dot product, approximately: a forest of trees that halve the items along random
// directions (Dasgupta and Freund, 2008).
class NearVectors {
 public:
  // `items` are rows of `vectors`.
  NearVectors(std::shared_ptr<const Matrix> vectors, std::vector<NodeId> items, std::uint64_t seed,
              Index max_tree_count);

  // Returns up to `count` items near `query`, the nearest first.
  std::vector<NodeId> find(std::span<const float> query, Index count) const;

 private:
  struct Cut {
    NodeId from = 0, to = 0;  // the direction between two items
    float threshold = 0;
  };
  struct Tree {
    std::vector<NodeId> items;
    std::vector<Cut> cuts;  // as in a binary heap, from 1
  };

  float position(std::span<const float> vector, const Cut& cut) const;

  std::shared_ptr<const Matrix> vectors_;
  std::vector<Tree> trees_;
};

}  // namespace hiergraph
