#pragma once

#include <cmath>
#include <vector>

#include "autograd/parameters.h"

namespace hiergraph {

// A row goes to node `left` if its value in `column` is below `threshold`, and otherwise to `left + 1`. A
// leaf is its own left child, and no value compares with its threshold.
struct TreeNode {
  NodeId left = 0;
  NodeId column = 0;
  float threshold = NAN;
  float value = 0;  // of a leaf
};

// A regression tree that adds to one output column. The root is node 0, and children follow their parent.
struct Tree {
  NodeId output = 0;
  std::vector<TreeNode> nodes{};
};

using Forest = std::vector<Tree>;

// Adds each tree's value for row i of `features` to row i of `outputs`.
void add_forest_outputs(const Forest& forest, const Matrix& features, Matrix& outputs);

void store_forest(const Forest& forest, nn::Weights& weights);

// Throws InputError unless `weights` holds valid trees for that many feature columns and outputs.
Forest load_forest(const nn::Weights& weights, Index column_count, Index output_count);

}  // namespace hiergraph
