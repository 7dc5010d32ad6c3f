#include "tasks/link/evaluation.h"

#include <array>
#include <cmath>
#include <iterator>
#include <numeric>
#include <ranges>

#include "core/error.h"
#include "tasks/inference/scorer.h"

namespace hiergraph {
namespace {

constexpr Index kMaxCutoff = 1000, kMaxCutoffCount = 10;

// A small graph ranks more than 1,000 edges, and a very large one fewer.
Index ranked_edges(Index nodes) {
  return std::max(std::min<Index>(10'000'000 / nodes, 4000),
                  std::clamp<Index>(200'000'000 / nodes, 100, 1000));
}

// The non-neighbors that a source's edges are ranked against.
struct Competitors {
  std::vector<NodeId> targets;
  Index exact_count = 0;  // each further target is a sample that stands for `sample_weight` targets
  double sample_weight = 1;
};

Competitors find_competitors(const PairSpace& space, const Graph& known, NodeId source, PairScorer& scorer,
                             std::uint64_t seed) {
  constexpr Index kMaxExactTargets = 3000, kSampleSize = 1500, kListLength = 100;
  const std::span<const NodeId> pool = space.targets_of(source);
  const bool is_exact = std::ssize(pool) <= kMaxExactTargets;
  const auto is_known = [&](NodeId v) { return v == source || has_edge(known, source, v); };
  Competitors result{is_exact ? std::vector(std::from_range, pool)
                              : scorer.find_candidates(source, kListLength)};
  std::erase_if(result.targets, is_known);
  result.exact_count = std::ssize(result.targets);
  if (is_exact) return result;
  std::ranges::sort(result.targets);
  result.sample_weight = static_cast<double>(pool.size()) / kSampleSize;
  Random random(derive_key(seed, source), "competitors");
  for (Index i = 0; i < kSampleSize; ++i) {
    const NodeId v = pool[random.below(std::ssize(pool))];
    if (!is_known(v) && !std::ranges::binary_search(std::span(result.targets).first(result.exact_count), v))
      result.targets.push_back(v);
  }
  return result;
}

// `hit_ranks` are the positions, from 0, at which a list has one of the `expected_count` expected targets.
Scores score_top_list(std::span<const Index> hit_ranks, Index expected_count,
                      std::span<const Index> cutoffs) {
  const auto get_discount = [](Index rank) { return 1 / std::log2(static_cast<double>(rank) + 2); };
  Scores scores;
  for (const Index cutoff : cutoffs) {
    double hit_count = 0, gain = 0, ideal_gain = 0;
    for (const Index rank : hit_ranks) {
      if (rank >= cutoff) break;
      ++hit_count;
      gain += get_discount(rank);
    }
    for (Index rank = 0; rank < std::min(cutoff, expected_count); ++rank) ideal_gain += get_discount(rank);
    scores[fmt::format("recall_at_{}", cutoff)] = hit_count / static_cast<double>(expected_count);
    scores[fmt::format("ndcg_at_{}", cutoff)] = gain / ideal_gain;
  }
  return scores;
}

}  // namespace

std::vector<Index> parse_cutoffs(const std::string& text) {
  std::vector<Index> cutoffs;
  for (const std::string& item : list_items(text)) {
    const double value = parse_number(item).value_or(0);
    cutoffs.push_back(
        value >= 1 && value <= kMaxCutoff && value == std::floor(value) ? static_cast<Index>(value) : 0);
  }
  std::ranges::sort(cutoffs);
  cutoffs.erase(std::ranges::unique(cutoffs).begin(), cutoffs.end());
  if (cutoffs.empty() || cutoffs[0] == 0 || std::ssize(cutoffs) > kMaxCutoffCount) {
    refuse("--cutoffs cannot be {}; use up to {} integers from 1 to {}, such as 10,20", quote(text),
           kMaxCutoffCount, kMaxCutoff);
  }
  return cutoffs;
}

std::vector<Ranked> rank_sampled(const PairRanker& ranker, const EdgePart& part) {
  std::vector<Pair> pairs = part.edges;
  pairs.append_range(part.non_edges);
  std::vector<Ranked> ranked;
  for (const float score : std::views::keys(ranker.score_pairs(pairs)))
    ranked.push_back({score, ranked.size() < part.edges.size()});
  return ranked;
}

Scores score_sampled(std::vector<Ranked> ranked) {
  const RankingScores scores = score_ranking(ranked).value();
  return {{"auc", scores.auc}, {"average_precision", scores.average_precision}};
}

Scores score_against_all(const PairRanker& ranker, const Graph& known, std::span<const Pair> edges,
                         std::uint64_t seed) {
  const PairSpace& space = ranker.get_space();
  std::vector<Pair> queries(edges.begin(), edges.end());
  if (!space.two_sided()) {
    for (const Pair edge : edges) queries.push_back({edge.target, edge.source});
  }
  Random(seed, "ranked edges").shuffle(queries);
  queries.resize(std::min(std::ssize(queries), ranked_edges(space.node_count())));
  std::ranges::sort(queries);
  const std::vector groups(
      std::from_range, std::views::chunk_by(queries, [](Pair a, Pair b) { return a.source == b.source; }));

  std::vector<double> hits(queries.size()), reciprocals(queries.size());
  const auto rank_group = [&](const PairRanker::Lease& scorer, Index i) {
    const NodeId source = groups[i][0].source;
    auto [targets, exact_count, sample_weight] = find_competitors(space, known, source, *scorer, seed);
    const Index competitor_count = std::ssize(targets);
    targets.append_range(std::views::transform(groups[i], &Pair::target));
    std::vector<float> scores(targets.size());
    scorer->score(source, targets, scores);
    const auto count_competitors = [&](auto predicate) {
      const auto samples = scores.begin() + exact_count;
      return std::count_if(scores.begin(), samples, predicate) +
             std::lround(sample_weight * static_cast<double>(std::count_if(
                                             samples, scores.begin() + competitor_count, predicate)));
    };
    for (Index query = groups[i].begin() - queries.begin();
         const float score : std::span(scores).subspan(competitor_count)) {
      const Index better = count_competitors([&](float other) { return other > score; }),
                  tied = 1 + count_competitors([&](float other) { return other == score; });
      for (Index rank = better + 1; rank <= better + tied; ++rank) {
        hits[query] += rank <= 10 ? 1 / static_cast<double>(tied) : 0;
        reciprocals[query] += 1 / static_cast<double>(rank * tied);
      }
      ++query;
    }
  };
  for_each_with_worker(std::ssize(groups), [&] { return ranker.acquire_scorer(); }, rank_group);
  const auto mean = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  return {{"hits_at_10", mean(hits)}, {"mrr", mean(reciprocals)}};
}

Scores score_top_lists(const PairRanker& ranker, const TopListTask& task) {
  std::vector<NodeId> sources = ranker.get_space().sources();
  std::erase_if(sources, [&](NodeId v) { return task.expected.row_size(v) == 0; });
  Random(task.seed, "ranked sources").shuffle(sources);
  sources.resize(std::min(std::ssize(sources), task.max_sources));
  Reporter quiet;
  const ScoredPairs lists = ranker.find_top(sources, task.cutoffs.back(), quiet, task.excluded);

  std::array<std::vector<Scores>, 2> groups;  // the sources with and without a history
  std::vector<Index> hit_ranks;
  for (auto next = lists.begin(); const NodeId source : sources) {
    hit_ranks.clear();
    for (Index rank = 0; next != lists.end() && next->second.source == source; ++next, ++rank) {
      if (has_edge(task.expected, source, next->second.target)) hit_ranks.push_back(rank);
    }
    groups.at(task.history.row_size(source) == 0 ? 1 : 0)
        .push_back(score_top_list(hit_ranks, task.expected.row_size(source), task.cutoffs));
  }
  Scores scores;
  for (const auto [group, suffix] :
       std::views::zip(groups, std::array{"_with_history", "_without_history"})) {
    const double fraction = static_cast<double>(group.size()) / static_cast<double>(sources.size());
    for (const auto& [name, mean] : spread_of(group).mean) {
      scores[name] += fraction * mean;
      if (!groups[1].empty()) scores[name + suffix] = mean;
    }
    if (&group == &groups[1] && !group.empty()) scores["sources_without_history"] = fraction;
  }
  return scores;
}

}  // namespace hiergraph
