#include "tasks/link/pair_ranker.h"

#include <atomic>
#include <cmath>
#include <optional>
#include <ranges>

#include "tasks/inference/scorer.h"
#include "tasks/link/decoder.h"

namespace hiergraph {
namespace {

// The shortlist is longer than the result, since the score from the second end may change the order.
Index compute_shortlist_size(Index count) { return count + count / 4 + 2; }

// The decoder shares its walks with the search for candidates.
class ModelScorer : public PairScorer {
 public:
  ModelScorer(const IndexedGraph& graph, const nn::Weights& weights) : graph_(graph), describer_(graph.view) {
    if (!graph.view.nodes.raw_embeddings) decoder_.emplace(weights, count_pair_features(graph.view));
  }

  std::vector<NodeId> find_candidates(NodeId source, Index count) override {
    return graph_.candidates.find(source, count, describer_);
  }

  void score(NodeId source, std::span<const NodeId> targets, std::span<float> scores) override {
    if (!graph_.view.is_cold_source(source)) return compute_logits(source, targets, scores);
    if (!graph_.view.nodes.has_source_features) return score_by_popularity(targets, scores);
    if (std::exchange(cold_source_, source) != source) cold_shift_ = compute_cold_shift(source);
    compute_logits(source, targets, scores);
    for (float& logit : scores) logit += cold_shift_;
  }

 private:
  void compute_logits(NodeId source, std::span<const NodeId> targets, std::span<float> scores) {
    if (decoder_) {
      describer_.start_at(source);
      const auto describe = [&](Index i, float* out) {
        constexpr Index kLookahead = 4;
        if (i + kLookahead < std::ssize(targets)) describer_.prefetch_target(targets[i + kLookahead]);
        describer_.describe(targets[i], out);
      };
      return decoder_->compute_logits(describe, scores);
    }
    const Matrix& embeddings = *graph_.view.nodes.raw_embeddings;
    std::ranges::transform(targets, scores.begin(), [&](NodeId target) {
      return dot(embeddings.row(source), embeddings.row(target));
    });
  }

  // Returns the shift of the logits with which the probabilities of `source` sum to the mean degree of the
  // sources. The sum is exact for the candidates, and uses a sample, stratified by popularity, for the rest.
  float compute_cold_shift(NodeId source) {
    constexpr Index kListLength = 20, kRanksPerStep = 64;
    constexpr float kMaxShift = 20;
    std::vector<NodeId> targets = find_candidates(source, kListLength);
    std::ranges::sort(targets);
    const std::size_t candidate_count = targets.size();
    std::vector<double> weights(candidate_count, 1);
    const std::span<const NodeId> pool = graph_.candidates.get_popular_targets(source);
    for (Index rank = 0, step = 1; rank < std::ssize(pool); rank += step) {
      step = std::min(1 + rank / kRanksPerStep, std::ssize(pool) - rank);
      const NodeId target = pool[rank + step / 2];
      if (std::ranges::binary_search(std::span(targets).first(candidate_count), target)) continue;
      targets.push_back(target);
      weights.push_back(static_cast<double>(step));
    }
    std::vector<float> logits(targets.size());
    compute_logits(source, targets, logits);
    const double mean_degree = static_cast<double>(edge_count(graph_.view.get_targets())) /
                               static_cast<double>(std::max<Index>(graph_.view.active_source_count, 1));
    float shift = 0;
    for (int iteration = 1; iteration <= 15; ++iteration) {  // bisection
      double sum = 0;
      for (const auto [logit, weight] : std::views::zip(logits, weights))
        sum += weight / (1 + std::exp(-logit - shift));
      shift += std::ldexp(sum < mean_degree ? kMaxShift : -kMaxShift, -iteration);
    }
    return shift;
  }

  // The probability is the smoothed fraction of the sources that have the target.
  void score_by_popularity(std::span<const NodeId> targets, std::span<float> scores) const {
    std::ranges::transform(targets, scores.begin(), [&](NodeId target) {
      const Index degree = graph_.view.get_targets().row_size(target);
      return std::log((static_cast<float>(degree) + 0.5F) /
                      (static_cast<float>(graph_.view.active_source_count - degree) + 0.5F));
    });
  }

  const IndexedGraph& graph_;
  PairDescriber describer_;
  std::optional<Decoder> decoder_;
  NodeId cold_source_ = kNone;  // the last one that was scored, to which `cold_shift_` belongs
  float cold_shift_ = 0;
};

}  // namespace

PairRanker::Setup make_model_setup(const IndexedGraph& graph, const nn::Weights& weights) {
  return {[&] { return std::make_unique<ModelScorer>(graph, weights); }, !graph.view.nodes.raw_embeddings,
          graph.view.positions};
}

PairRanker::Lease PairRanker::acquire_scorer() const {
  std::unique_ptr<PairScorer> scorer;
  if (const std::scoped_lock lock(mutex_); !idle_scorers_.empty()) {
    scorer = std::move(idle_scorers_.back());
    idle_scorers_.pop_back();
  }
  return {(scorer ? std::move(scorer) : setup_.make_scorer()).release(), [this](PairScorer* used) {
            const std::scoped_lock lock(mutex_);
            idle_scorers_.emplace_back(used);
          }};
}

// Returns indices into `sources`, in which equal sources are adjacent.
std::vector<NodeId> PairRanker::order_by_locality(std::span<const NodeId> sources) const {
  std::vector<std::uint64_t> keys(sources.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    keys[i] = static_cast<std::uint64_t>(setup_.positions.empty() ? sources[i] : setup_.positions[sources[i]])
                  << 32 |
              i;
  std::ranges::sort(keys);
  return {std::from_range,
          std::views::transform(keys, [](std::uint64_t key) { return static_cast<NodeId>(key); })};
}

ScoredPairs PairRanker::score_pairs(std::span<const Pair> pairs) const {
  const Index end_count = space_.two_sided() ? 1 : 2;
  std::vector<NodeId> sources, targets;
  for (const Pair pair : pairs) {
    auto [source, target] = space_.ordered(pair);
    for (Index end = 0; end < end_count; ++end, std::swap(source, target)) {
      sources.push_back(source);
      targets.push_back(target);
    }
  }
  const std::vector<NodeId> order = order_by_locality(sources);
  targets = select(targets, order);
  std::vector<Index> offsets{0};
  for (Index i = 1; i <= std::ssize(order); ++i) {
    if (i == std::ssize(order) || sources[order[i]] != sources[order[i - 1]]) offsets.push_back(i);
  }
  std::vector<float> scores(order.size());
  for_each_with_worker(
      std::ssize(offsets) - 1, [&] { return acquire_scorer(); },
      [&](const Lease& scorer, Index i) {
        const Index first = offsets[i], count = offsets[i + 1] - first;
        scorer->score(sources[order[first]], std::span(targets).subspan(first, count),
                      std::span(scores).subspan(first, count));
      });
  ScoredPairs scored(pairs.size());
  std::ranges::copy(pairs, std::views::values(scored).begin());
  for (const auto [index, score] : std::views::zip(order, scores))
    scored[index / end_count].first += score / static_cast<float>(end_count);
  if (setup_.directions != nullptr) setup_.directions->adjust(*setup_.weights, scored);
  return scored;
}

// The scores are those from the source's own end.
ScoredPairs PairRanker::find_shortlists(std::span<const NodeId> sources, Index count, Reporter& reporter,
                                        const Graph* excluded) const {
  std::vector<ScoredPairs> lists(sources.size());
  const std::vector<NodeId> order = order_by_locality(sources);
  std::atomic<Index> done = 0;
  for_each_with_worker(
      std::ssize(sources), [&] { return acquire_scorer(); },
      [&](const Lease& scorer, Index i) {
        const NodeId source = sources[order[i]];
        std::vector<NodeId> targets =
            scorer->find_candidates(source, count + (excluded != nullptr ? excluded->row_size(source) : 0));
        if (excluded != nullptr)
          std::erase_if(targets, [&](NodeId target) { return has_edge(*excluded, source, target); });
        std::vector<float> scores(targets.size());
        scorer->score(source, targets, scores);
        ScoredPairs scored(targets.size());
        for (std::size_t j = 0; j < targets.size(); ++j) scored[j] = {scores[j], {source, targets[j]}};
        if (setup_.directions != nullptr) {
          for (const NodeId target : setup_.directions->unanswered(source))
            scored.push_back({0, {source, target}});
          setup_.directions->adjust(*setup_.weights, scored);
        }
        keep_largest(scored, compute_shortlist_size(count));
        lists[order[i]].assign(scored.begin(), scored.end());
        if (++done % 256 == 0)
          reporter.progress("searching", static_cast<double>(done) / static_cast<double>(sources.size()));
      });
  ScoredPairs all;
  for (ScoredPairs& list : lists) all.append_range(std::exchange(list, {}));
  return all;
}

ScoredPairs PairRanker::rescore(ScoredPairs scored, Reporter& reporter) const {
  if (space_.two_sided() || !setup_.averages_ends) return scored;
  reporter.progress("scoring", 0);
  return score_pairs(std::vector(std::from_range, std::views::values(scored)));
}

ScoredPairs PairRanker::find_top(std::span<const NodeId> sources, Index count, Reporter& reporter,
                                 const Graph* excluded) const {
  const ScoredPairs all = rescore(find_shortlists(sources, count, reporter, excluded), reporter);
  const auto have_same_source = [](const auto& a, const auto& b) {
    return a.second.source == b.second.source;
  };
  ScoredPairs best, list;
  for (const auto shortlist : std::views::chunk_by(all, have_same_source)) {
    list.assign_range(shortlist);
    keep_largest(list, count);
    best.append_range(list);
  }
  return best;
}

ScoredPairs PairRanker::find_top_overall(std::span<const NodeId> sources, Index count,
                                         Reporter& reporter) const {
  // One node could hold all of the best pairs, but keeping that many for each would be quadratic.
  const Index count_per_source = std::min(
      count, std::max<Index>(30, divide_up(std::max<Index>(4 * count, 1'000'000), std::ssize(sources) + 1)));
  ScoredPairs scored = find_shortlists(sources, count_per_source, reporter, nullptr);
  keep_largest(scored, 2 * compute_shortlist_size(count));
  for (Pair& pair : std::views::values(scored))
    pair = setup_.directions != nullptr ? pair : space_.ordered(pair);
  std::ranges::stable_sort(scored, {}, &ScoredPairs::value_type::second);
  scored.erase(std::ranges::unique(scored, {}, &ScoredPairs::value_type::second).begin(), scored.end());
  scored = rescore(std::move(scored), reporter);
  keep_largest(scored, count);
  return scored;
}

}  // namespace hiergraph
