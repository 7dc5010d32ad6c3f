#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "autograd/parameters.h"
#include "core/reporter.h"
#include "tasks/link/directions.h"

namespace hiergraph {

using ScoredPairs = std::vector<std::pair<float, Pair>>;

// Retrieves and scores the targets of one source at a time. It keeps state, and serves one thread.
class PairScorer {
 public:
  virtual ~PairScorer() = default;

  // Returns distinct non-neighbors of `source` that should include its best `count`.
  virtual std::vector<NodeId> find_candidates(NodeId source, Index count) = 0;
  virtual void score(NodeId source, std::span<const NodeId> targets, std::span<float> scores) = 0;
};

// Answers queries for pairs and for top lists, in time that does not depend on the size of the graph. It
// serves `predict`, bound models, and the scoring of models and baselines. Threads may share one.
class PairRanker {
 public:
  struct Setup {
    std::function<std::unique_ptr<PairScorer>()> make_scorer;
    // Whether, with one side, a top list ranks by the mean of the scores from both ends.
    bool averages_ends = false;
    std::span<const NodeId>
        positions{};  // of each node in an order in which sources share work; may be empty
    // If set, the scores are those of arcs.
    const Directions* directions = nullptr;
    const nn::Weights* weights = nullptr;  // for `directions`
  };

  // A scorer that returns to the ranker when it is destroyed.
  using Lease = std::unique_ptr<PairScorer, std::function<void(PairScorer*)>>;

  // `space` and all that `setup` refers to must outlive the ranker.
  PairRanker(const PairSpace& space, Setup setup) : space_(space), setup_(std::move(setup)) {}

  const PairSpace& get_space() const { return space_; }
  Lease acquire_scorer() const;

  // With one side, a score is the mean from both ends, so that the order within a pair does not matter.
  ScoredPairs score_pairs(std::span<const Pair> pairs) const;

  // Returns the best `count` new targets of each source in turn, except those that `excluded` joins it to.
  ScoredPairs find_top(std::span<const NodeId> sources, Index count, Reporter& reporter,
                       const Graph* excluded = nullptr) const;

  // Returns the best `count` new pairs that have one of `sources`.
  ScoredPairs find_top_overall(std::span<const NodeId> sources, Index count, Reporter& reporter) const;

 private:
  std::vector<NodeId> order_by_locality(std::span<const NodeId> sources) const;
  ScoredPairs find_shortlists(std::span<const NodeId> sources, Index count, Reporter& reporter,
                              const Graph* excluded) const;
  ScoredPairs rescore(ScoredPairs scored, Reporter& reporter) const;

  const PairSpace& space_;
  Setup setup_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<PairScorer>> idle_scorers_;
};

struct IndexedGraph;

// Returns the setup for a link model's `weights` on `graph`, without directions.
PairRanker::Setup make_model_setup(const IndexedGraph& graph, const nn::Weights& weights);

}  // namespace hiergraph
