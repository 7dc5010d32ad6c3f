#pragma once

#include <span>
#include <vector>

#include "dataset/pair_space.h"
#include "models/model_state.h"

namespace hiergraph {

// With `--directed` and one side, the decoder tells whether two nodes are linked, and a linear model which
// way: from how many edges go out of, into and both ways at each, and how each is linked to the neighbours
// that they share.
class Directions {
 public:
  // It knows the `arcs` along the edges of `graph`. `graph` must outlive it.
  Directions(const SparseMatrix& arcs, const Graph& graph);

  static bool apply_to(const Config& config, const PairSpace& space) {
    return *config.directed && !space.two_sided();
  }

  // On the edges of the graph, none of which describes itself.
  nn::Weights fit(std::uint64_t seed) const;

  // Returns the fraction of `edges` whose direction in `true_arcs`, one way or both, is predicted correctly.
  double accuracy(const nn::Weights& weights, std::span<const Pair> edges,
                  const SparseMatrix& true_arcs) const;

  // Turns each pair's log odds of a link into those of an arc from its source to its target.
  void adjust(const nn::Weights& weights, std::span<std::pair<float, Pair>> recommendations) const;

  // The nodes with an arc to `source` that it does not return.
  std::vector<NodeId> unanswered(NodeId source) const;

 private:
  enum Way : std::uint8_t { kForward, kBackward, kBoth, kWays };

  static Way way_of(const SparseMatrix& arcs, Pair pair);
  Matrix describe(std::span<const Pair> pairs) const;
  Matrix probabilities(const nn::Weights& weights, std::span<const Pair> pairs) const;

  const Graph& graph_;
  std::vector<Way> ways_;  // of each entry of the graph
  Matrix counts_;          // of each node's edges, by way
};

}  // namespace hiergraph
