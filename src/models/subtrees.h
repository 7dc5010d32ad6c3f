#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dataset/dataset.h"

namespace hiergraph {

// Weisfeiler-Lehman subtree counts (Shervashidze et al., 2011). A node's first colour comes from its discrete
// features, and each later one from its own and its neighbours'. Colours are hashes, which model files hold.
struct Subtrees {
  std::vector<NodeId> discrete_columns{};  // ascending
  int rounds = 0;
  std::vector<std::uint64_t> colours{};  // that are counted, ascending

  // Keeps the colours that at least two of `graphs` have. `members` is graphs x nodes.
  static Subtrees fit(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& members,
                      std::span<const NodeId> graphs);

  // Graphs x colours. Amounts add up as counts do; classes are better told by the square roots, at unit
  // length.
  SparseMatrix count(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& members,
                     bool for_amounts) const;
};

// Returns the ascending columns that have few distinct values in `features`.
std::vector<NodeId> find_discrete_columns(const FeatureMatrix& features);

// Returns a hash of the values of `row` in the ascending `columns`.
std::uint64_t hash_columns(const FeatureMatrix& features, NodeId row, std::span<const NodeId> columns);

}  // namespace hiergraph
