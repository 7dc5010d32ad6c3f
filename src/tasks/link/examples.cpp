#include "tasks/link/examples.h"

#include <cmath>

#include "tasks/inference/scorer.h"

namespace hiergraph {
namespace {

constexpr double kNonEdgesPerEdge = 8;
constexpr double kUniformFraction = 0.3;  // of the draws; the others are candidates
constexpr double kRankOffset = 12;
constexpr Index kListLength = 20;  // for which the candidates are retrieved

// The probability of drawing the candidate of rank r among `count` falls as 1 / (r + kRankOffset).
double compute_rank_probability(Index rank, Index count) {
  return std::log1p(1 / (static_cast<double>(rank) + kRankOffset)) /
         std::log1p(static_cast<double>(count) / kRankOffset);
}

Index draw_rank(Index count, Random& random) {
  const double growth = std::pow(1 + static_cast<double>(count) / kRankOffset, random.uniform());
  return std::min(count - 1, static_cast<Index>(kRankOffset * (growth - 1)));
}

Examples draw_source_examples(NodeId source, const IndexedGraph& graph, const Graph& hidden,
                              const ExampleSampling& sampling, PairDescriber& describer, Random random) {
  const LinkView& view = graph.view;
  Examples examples;
  examples.feature_count = count_pair_features(view);
  const std::span<const NodeId> pool = view.space.targets_of(source);
  const auto shared_draws = static_cast<Index>(sampling.rate + random.uniform());
  const Index draws = std::max(shared_draws, hidden.row_size(source) > 0 ? sampling.min_draws : 0);
  if (pool.empty() || draws == 0) return examples;
  const std::vector<NodeId> candidates = graph.candidates.find(source, kListLength, describer);
  const double uniform_fraction = candidates.empty() ? 1 : kUniformFraction;
  describer.start_at(source);
  const auto add = [&](NodeId target) {
    const Index rank = std::ranges::find(candidates, target) - candidates.begin();
    double probability = uniform_fraction / static_cast<double>(pool.size());
    if (rank < std::ssize(candidates))
      probability += (1 - uniform_fraction) * compute_rank_probability(rank, std::ssize(candidates));
    examples.offsets.push_back(static_cast<float>(-std::log(sampling.rate * probability)));
    examples.features.resize(examples.size() * examples.feature_count);
    describer.describe(target, &examples.features[(examples.size() - 1) * examples.feature_count]);
  };
  const auto add_non_edges = [&](Index count) {
    for (; count > 0; --count) {
      const NodeId target = random.uniform() < uniform_fraction
                                ? pool[random.below(std::ssize(pool))]
                                : candidates[draw_rank(std::ssize(candidates), random)];
      if (target != source && !has_edge(view.get_targets(), source, target) &&
          !has_edge(hidden, source, target))
        add(target);
    }
    return examples.size();
  };
  for (const NodeId target : hidden.indices_of(source)) add(target);
  examples.groups.push_back({source, 0, examples.size(), add_non_edges(shared_draws),
                             add_non_edges(draws - shared_draws),
                             static_cast<float>(sampling.rate / static_cast<double>(draws))});
  return examples;
}

}  // namespace

Index Examples::count_edges() const {
  Index count = 0;
  for (const Group& group : groups) count += group.edges_end - group.begin;
  return count;
}

Examples Examples::join(std::vector<Examples> parts) {
  Examples all;
  std::size_t value_count = 0;
  for (const Examples& part : parts) value_count += part.features.size();
  all.features.reserve(value_count);
  for (Examples& part : parts) {
    all.feature_count = std::max(all.feature_count, part.feature_count);
    for (Group group : part.groups) {
      for (Index* row : {&group.begin, &group.edges_end, &group.sampled_end, &group.end}) *row += all.size();
      all.groups.push_back(group);
    }
    all.features.append_range(part.features);
    all.offsets.append_range(part.offsets);
    part = {};
  }
  return all;
}

Examples draw_examples(const IndexedGraph& graph, const Graph& hidden, const ExampleSampling& sampling,
                       std::uint64_t seed) {
  std::vector<NodeId> sources = graph.view.space.sources();
  const Index source_count = std::ssize(sources),
              edges = graph.view.space.two_sided() ? edge_count(hidden) : hidden.entries();
  // Every source has the same rate, whatever it hides, or the decoder could not learn which sources hide
  // most.
  ExampleSampling resolved = sampling;
  if (resolved.rate == 0)
    resolved.rate = kNonEdgesPerEdge * static_cast<double>(edges) / static_cast<double>(source_count);
  Random(seed, "example sources").shuffle(sources);
  sources.resize(std::min(source_count, sampling.max_sources));
  if (edges > sampling.max_edges)
    sources.resize(std::min(std::ssize(sources), divide_up(source_count * sampling.max_edges, edges)));
  std::ranges::sort(sources, {}, [&](NodeId v) { return graph.view.positions[v]; });
  std::vector<Examples> each(sources.size());
  for_each_with_worker(
      std::ssize(sources), [&] { return PairDescriber(graph.view); },
      [&](PairDescriber& describer, Index i) {
        each[i] = draw_source_examples(sources[i], graph, hidden, resolved, describer,
                                       Random(derive_key(seed, sources[i]), "examples"));
      });
  return Examples::join(std::move(each));
}

}  // namespace hiergraph
