#pragma once

#include "models/graphs/attributed_graphs.h"

// A table of numbers for whole graphs: statistics of their features, and counts of small patterns. A pattern
// is a Weisfeiler-Lehman subtree with edge colours, a pair of colours at some distance, or a colour on a
// short cycle. Its key is a hash, which model files hold. No descriptor depends on the numbering of the
// nodes.
namespace hiergraph {

// Returns the ascending keys of the patterns that are most frequent among `graphs`, and occur in at least
// two.
std::vector<std::uint64_t> select_patterns(const AttributedGraphs& input, std::span<const NodeId> graphs);

bool has_subtrees(std::span<const std::uint64_t> pattern_keys);

class GraphDescriptors {
 public:
  GraphDescriptors(const AttributedGraphs& input, std::span<const std::uint64_t> pattern_keys);

  // Graphs x all descriptors.
  const SparseMatrix& get_table() const { return table_; }

  // These two are the inputs of linear models. Amounts add up as sums and counts do; classes are better told
  // by their square roots.
  Matrix compute_sums(bool for_amounts) const;  // with the columns of the graph table
  SparseMatrix compute_subtree_counts(bool for_amounts) const;

 private:
  // The columns of `table_` are the graph table's, the sums, other statistics, subtrees and other patterns.
  Index first_sum_, first_statistic_, first_subtree_, subtree_count_;
  SparseMatrix table_;
};

}  // namespace hiergraph
