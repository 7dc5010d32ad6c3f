#include "models/trees/forest.h"

#include <array>

#include "core/error.h"
#include "core/parallel.h"
#include "models/trees/stored_matrices.h"

namespace hiergraph {
namespace {

// Each tree or node is a column of its matrix, since rows are padded.
constexpr const char* kTreeTable = "trees.trees";
constexpr const char* kNodeTable = "trees.nodes";
enum TreeField { kTreeOutput, kTreeSize, kTreeFieldCount };
enum NodeField { kNodeLeft, kNodeColumn, kNodeValue, kNodeFieldCount };  // the value is a split's threshold

}  // namespace

void add_forest_outputs(const Forest& forest, const Matrix& features, Matrix& outputs) {
  // The rows of a block descend together, so that their loads overlap and no branch depends on one value.
  constexpr Index kBlockRows = 32;
  parallel_ranges(features.rows(), kBlockRows, [&](Index begin, Index end) {
    const ConstView block{features[begin], end - begin, features.columns()};
    for (const Tree& tree : forest) {
      std::array<NodeId, kBlockRows> indices{};
      for (NodeId moved = 1; moved != 0;) {
        moved = 0;
        for (Index i = 0; i < block.rows; ++i) {
          const TreeNode& node = tree.nodes[indices[i]];
          const NodeId next = node.left + static_cast<NodeId>(block[i][node.column] >= node.threshold);
          moved |= next ^ indices[i];
          indices[i] = next;
        }
      }
      for (Index i = 0; i < block.rows; ++i) outputs[begin + i][tree.output] += tree.nodes[indices[i]].value;
    }
  });
}

void store_forest(const Forest& forest, nn::Weights& weights) {
  Index node_count = 0;
  for (const Tree& tree : forest) node_count += std::ssize(tree.nodes);
  Matrix trees(kTreeFieldCount, std::ssize(forest)), nodes(kNodeFieldCount, node_count);
  for (Index t = 0, next = 0; t < std::ssize(forest); ++t) {
    trees[kTreeOutput][t] = static_cast<float>(forest[t].output);
    trees[kTreeSize][t] = static_cast<float>(forest[t].nodes.size());
    for (const TreeNode& node : forest[t].nodes) {
      nodes[kNodeLeft][next] = static_cast<float>(node.left);
      nodes[kNodeColumn][next] = static_cast<float>(node.column);
      nodes[kNodeValue][next++] = std::isnan(node.threshold) ? node.value : node.threshold;
    }
  }
  weights[kTreeTable] = std::move(trees);
  weights[kNodeTable] = std::move(nodes);
}

Forest load_forest(const nn::Weights& weights, Index column_count, Index output_count) {
  const ConstView trees = find_rows(weights, kTreeTable, kTreeFieldCount);
  const ConstView nodes = find_rows(weights, kNodeTable, kNodeFieldCount);
  Forest forest(trees.columns);
  for (Index t = 0, next = 0; t < std::ssize(forest); ++t) {
    forest[t].output = to_index(trees[kTreeOutput][t], 0, output_count, kTreeTable);
    const NodeId size = to_index(trees[kTreeSize][t], 1, nodes.columns - next + 1, kTreeTable);
    for (NodeId i = 0; i < size; ++i, ++next) {
      const float left = nodes[kNodeLeft][next], value = nodes[kNodeValue][next];
      forest[t].nodes.push_back(
          left == static_cast<float>(i)
              ? TreeNode{.left = i, .value = value}
              : TreeNode{to_index(left, i + 1, size - 1, kNodeTable),
                         to_index(nodes[kNodeColumn][next], 0, column_count, kNodeTable), value});
    }
  }
  return forest;
}

}  // namespace hiergraph
