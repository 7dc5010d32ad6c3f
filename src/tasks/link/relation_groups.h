#pragma once

#include <vector>

#include "autograd/parameters.h"
#include "preprocessing/edge_encoding.h"
#include "tasks/link/link_targets.h"

namespace hiergraph {

// The pair decoder's groups of relations. The predicted relation and then the most frequent ones are each a
// group, and the last group has all the others.
class RelationGroups {
 public:
  static constexpr Index kCount = 6;

  // Has no groups, as for data without relations.
  RelationGroups() = default;
  // Counts the relations of `records`.
  RelationGroups(const EdgeEncoding& encoding, const LinkTargets& targets, std::span<const NodeId> records);
  // Reads what `store` wrote.
  RelationGroups(const EdgeEncoding& encoding, const nn::Weights& weights);

  void store(nn::Weights& weights) const;

  // Returns the unweighted graph of the visible `edges` of each group: kCount graphs, or none without groups.
  std::vector<Graph> make_graphs(const EdgeEncoding& encoding, const Dataset& data,
                                 const EdgeView& edges) const;

 private:
  Matrix groups_;  // one row, with the group of each relation
};

}  // namespace hiergraph
