#include "tasks/link/baselines.h"

#include <cmath>
#include <ranges>

#include "tasks/inference/scorer.h"
#include "tasks/link/candidates.h"

namespace hiergraph {
namespace {

struct TargetRanking {
  TargetRanking(const PairSpace& space, const Graph& graph, std::vector<float> node_scores)
      : space(space),
        graph(graph),
        scores(std::move(node_scores)),
        pools(sort_pools(space.pools(), scores)) {}

  const PairSpace& space;
  const Graph& graph;
  std::vector<float> scores;
  SparseMatrix pools;
};

class TargetScorer : public PairScorer {
 public:
  explicit TargetScorer(std::shared_ptr<const TargetRanking> ranking) : ranking_(std::move(ranking)) {}

  std::vector<NodeId> find_candidates(NodeId source, Index count) override {
    return take_new_targets(ranking_->space, ranking_->graph, source,
                            ranking_->pools.indices_of(ranking_->space.pool_of(source)), count);
  }

  void score(NodeId /*source*/, std::span<const NodeId> targets, std::span<float> scores) override {
    std::ranges::transform(targets, scores.begin(), [&](NodeId target) { return ranking_->scores[target]; });
  }

 protected:
  std::shared_ptr<const TargetRanking> ranking_;
};

class DegreeProductScorer : public TargetScorer {
 public:
  using TargetScorer::TargetScorer;

  void score(NodeId source, std::span<const NodeId> targets, std::span<float> scores) override {
    TargetScorer::score(source, targets, scores);
    for (float& score : scores) score = (score + 1) * (ranking_->scores[source] + 1);
  }
};

// Popular targets fill a list for which the neighborhood has too few.
class NeighborhoodScorer : public TargetScorer {
 public:
  explicit NeighborhoodScorer(std::shared_ptr<const TargetRanking> ranking)
      : TargetScorer(std::move(ranking)),
        graph_(ranking_->graph),
        shared_(graph_),
        neighbors_(graph_.rows()),
        peers_(graph_.rows()),
        sums_(graph_.rows()) {}

  std::vector<NodeId> find_candidates(NodeId source, Index count) override {
    start_at(source);
    std::vector<std::pair<float, NodeId>> ranked;
    for (const NodeId v : sums_.keys()) {
      if (neighbors_[v] == 0 && ranking_->space.allows(source, v)) ranked.emplace_back(get_sum(v), v);
    }
    keep_largest(ranked, count);
    std::vector<NodeId> targets(std::from_range, std::views::values(ranked));
    for (const NodeId v : TargetScorer::find_candidates(source, count)) {
      if (std::ssize(targets) < count && sums_[v] == 0) targets.push_back(v);
    }
    return targets;
  }

  void score(NodeId source, std::span<const NodeId> targets, std::span<float> scores) override {
    const bool is_bipartite = ranking_->space.two_sided();
    is_bipartite ? start_at(source) : shared_.start_at(source);
    std::ranges::transform(targets, scores.begin(), [&](NodeId target) {
      return is_bipartite ? get_sum(target) : shared_.with(target).adamic_adar;
    });
  }

 private:
  float get_inverse_length(NodeId v) const { return 1 / std::sqrt(std::max(ranking_->scores[v], 1.0F)); }
  float get_sum(NodeId v) const {
    return sums_[v] * (ranking_->space.two_sided() ? get_inverse_length(v) : 1);
  }

  void start_at(NodeId source) {
    if (std::exchange(source_, source) == source) return;
    const Index budget = std::clamp<Index>(8'000'000'000 / graph_.rows(), 24'000, 1'000'000);
    neighbors_.clear();
    for (const NodeId v : graph_.indices_of(source)) neighbors_.add(v, 1);
    if (ranking_->space.two_sided()) {
      walk_step(graph_, neighbors_, peers_, budget, [&](NodeId v) { return get_inverse_length(v); });
      return walk_step(graph_, peers_, sums_, budget, [](NodeId) { return 1.0F; });
    }
    sums_.clear();
    expand_within_budget(
        graph_, neighbors_, budget,
        [&](NodeId v) { return 1 / std::log(std::max(ranking_->scores[v], 2.0F)); },
        [&](NodeId v, float sent) {
          for (const NodeId u : graph_.indices_of(v)) sums_.add(u, sent);
        });
  }

  const Graph& graph_;
  NodeId source_ = kNone;
  SharedNeighbours shared_;
  Accumulator neighbors_, peers_, sums_;
};

template <class Scorer>
PairRanker::Setup make_baseline_setup(const PairSpace& space, const Graph& graph, std::vector<float> scores) {
  return {[ranking = std::make_shared<const TargetRanking>(space, graph, std::move(scores))] {
    return std::make_unique<Scorer>(ranking);
  }};
}

}  // namespace

PairRanker::Setup make_target_score_setup(const PairSpace& space, const Graph& graph,
                                          std::vector<float> scores) {
  return make_baseline_setup<TargetScorer>(space, graph, std::move(scores));
}

PairRanker::Setup make_degree_product_setup(const PairSpace& space, const Graph& graph) {
  return make_baseline_setup<DegreeProductScorer>(space, graph, list_popularities(graph, {})[0]);
}

PairRanker::Setup make_neighborhood_setup(const PairSpace& space, const Graph& graph) {
  return make_baseline_setup<NeighborhoodScorer>(space, graph, list_popularities(graph, {})[0]);
}

}  // namespace hiergraph
