#pragma once

#include <memory>
#include <vector>

#include "tasks/link/near_vectors.h"
#include "tasks/link/pair_features.h"

namespace hiergraph {

// Returns `pools` with each row in descending order of `scores`, which has a value for each node.
SparseMatrix sort_pools(SparseMatrix pools, std::span<const float> scores);

// Returns the first `count` of `targets` that could become new neighbors of `source` in `graph`.
std::vector<NodeId> take_new_targets(const PairSpace& space, const Graph& graph, NodeId source,
                                     std::span<const NodeId> targets, Index count);

// Returns each node's degree in `graph` and then, with `recency`, its decayed degree at each scale.
std::vector<std::vector<float>> list_popularities(const Graph& graph, const std::optional<Recency>& recency);

// Proposes a few hundred targets for a source, so that no search scores all pairs. Threads may share one.
class CandidateFinder {
 public:
  // If `earlier` is set, `view` extends its view, and the indexes of vectors are shared with it.
  CandidateFinder(const LinkView& view, std::uint64_t seed, const CandidateFinder* earlier = nullptr);

  // Returns distinct non-neighbors, the most promising first: at least `count`, if there are so many.
  std::vector<NodeId> find(NodeId source, Index count, PairDescriber& describer) const;

  // Returns all possible targets of `source`, in descending order of degree.
  std::span<const NodeId> get_popular_targets(NodeId source) const {
    return popular_.front().indices_of(view_.space.pool_of(source));
  }

 private:
  struct VectorIndexes {
    std::optional<NearVectors> embeddings, features, spectrum;
  };
  class Proposals;

  std::shared_ptr<const VectorIndexes> build_indexes(const std::vector<NodeId>& targets,
                                                     std::uint64_t seed) const;
  void propose_by_filters(const PairDescriber::Signal& signal, Proposals& proposals) const;

  const LinkView& view_;
  Index breadth_;                              // scales the count of each kind of proposal
  std::vector<SparseMatrix> popular_;          // each pool's targets, by each of `list_popularities`
  std::vector<SparseMatrix> popular_members_;  // the targets in each group of each level, by falling degree
  std::shared_ptr<const VectorIndexes> indexes_;
};

}  // namespace hiergraph
