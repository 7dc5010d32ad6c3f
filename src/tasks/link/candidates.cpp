#include "tasks/link/candidates.h"

#include <algorithm>
#include <ranges>

#include "tasks/inference/scorer.h"

namespace hiergraph {

SparseMatrix sort_pools(SparseMatrix pools, std::span<const float> scores) {
  for (NodeId pool = 0; pool < pools.rows(); ++pool) {
    std::ranges::stable_sort(std::span(pools.indices).subspan(pools.offsets[pool], pools.row_size(pool)),
                             std::greater(), [&](NodeId v) { return scores[v]; });
  }
  return pools;
}

std::vector<NodeId> take_new_targets(const PairSpace& space, const Graph& graph, NodeId source,
                                     std::span<const NodeId> targets, Index count) {
  std::vector<NodeId> taken;
  for (auto it = targets.begin(); it != targets.end() && std::ssize(taken) < count; ++it) {
    if (space.allows(source, *it) && !has_edge(graph, source, *it)) taken.push_back(*it);
  }
  return taken;
}

std::vector<std::vector<float>> list_popularities(const Graph& graph, const std::optional<Recency>& recency) {
  std::vector popularities(recency ? 1 + Recency::kScales.size() : 1, std::vector<float>(graph.rows()));
  for (NodeId v = 0; v < graph.rows(); ++v) {
    popularities[0][v] = static_cast<float>(graph.row_size(v));
    for (std::size_t i = 1; i < popularities.size(); ++i)
      popularities[i][v] = recency->activities[v].degrees[i - 1];
  }
  return popularities;
}

// Merges ranked lists of targets into one.
class CandidateFinder::Proposals {
 public:
  Proposals(const LinkView& view, NodeId source) : view_(view), source_(source) {}

  // The merged list takes `weight` targets of this list in each round.
  void add_new(std::vector<NodeId> targets, std::size_t weight) {
    lists_.emplace_back(std::move(targets), weight);
  }

  // Adds the first `count` of `targets` that could become neighbors of the source.
  void add(std::span<const NodeId> targets, Index count) {
    add_new(take_new_targets(view_.space, view_.get_targets(), source_, targets, count), 1);
  }

  std::vector<NodeId> merge(PairDescriber& describer) const {
    std::size_t total = 0;
    for (const std::vector<NodeId>& targets : std::views::keys(lists_)) total += targets.size();
    std::vector<NodeId> merged;
    for (std::size_t round = 0; merged.size() < total; ++round) {
      for (const auto& [targets, weight] : lists_) {
        for (std::size_t i = round * weight; i < std::min(targets.size(), (round + 1) * weight); ++i)
          merged.push_back(targets[i]);
      }
    }
    describer.deduplicate(merged);
    return merged;
  }

 private:
  const LinkView& view_;
  NodeId source_;
  std::vector<std::pair<std::vector<NodeId>, std::size_t>> lists_;
};

CandidateFinder::CandidateFinder(const LinkView& view, std::uint64_t seed, const CandidateFinder* earlier)
    : view_(view), breadth_(std::clamp<Index>(4'000'000 / view.graph().rows(), 12, 50)) {
  const std::vector<std::vector<float>> popularities = list_popularities(view.get_targets(), view.recency);
  for (const std::vector<float>& scores : popularities)
    popular_.push_back(sort_pools(view.space.pools(), scores));
  std::vector<NodeId> targets;  // a target may be in the pools of several types
  std::vector<bool> is_listed(view.graph().rows());
  for (const NodeId v : view.space.pools().indices) {
    // By time, that a node without edges or features is in the data at all reveals that it gets edges later.
    const bool is_unseen = view.recency && view.is_unknown(v);
    if (!is_listed[v] && !is_unseen) targets.push_back(v);
    is_listed[v] = true;
  }
  std::ranges::stable_sort(targets, std::greater(), [&](NodeId v) { return popularities.back()[v]; });
  for (const LinkView::Level& level : view.levels) {
    SparseMatrix& members =
        popular_members_.emplace_back(members_of(select(level.groups.group_of, targets), level.groups.count));
    members.indices = select(targets, members.indices);
  }
  indexes_ = earlier != nullptr ? earlier->indexes_ : build_indexes(targets, seed);
}

std::shared_ptr<const CandidateFinder::VectorIndexes> CandidateFinder::build_indexes(
    const std::vector<NodeId>& targets, std::uint64_t seed) const {
  constexpr Index kMaxTreeCount = 12;
  const auto indexes = std::make_shared<VectorIndexes>();
  const NodeRepresentations& nodes = view_.nodes;
  indexes->embeddings.emplace(nodes.embeddings, targets, seed, view_.has_filters() ? 3 : kMaxTreeCount);
  if (nodes.smoothed_features)
    indexes->features.emplace(nodes.smoothed_features, targets, seed, kMaxTreeCount);
  if (nodes.spectral) {
    const std::shared_ptr<const Matrix> directions(nodes.spectral, &nodes.spectral->get_directions());
    indexes->spectrum.emplace(directions, sequence(directions->rows()), seed, 2);
  }
  return indexes;
}

void CandidateFinder::propose_by_filters(const PairDescriber::Signal& signal, Proposals& proposals) const {
  constexpr Index kGroupCount = 3;
  if (signal.band_lengths.back() > 0) {
    proposals.add(
        select(view_.nodes.spectral->get_nodes(), indexes_->spectrum->find(signal.spectrum, 2 * breadth_)),
        breadth_ / 2);
  }
  if (signal.group_fractions.empty()) return;
  std::vector<std::pair<float, NodeId>> groups;
  const Accumulator& fractions = signal.group_fractions[0];
  for (const NodeId group : fractions.keys()) groups.emplace_back(fractions[group], group);
  keep_largest(groups, kGroupCount);
  for (const NodeId group : std::views::values(groups))
    proposals.add(popular_members_[0].indices_of(group), breadth_ / 4);
}

std::vector<NodeId> CandidateFinder::find(NodeId source, Index count, PairDescriber& describer) const {
  constexpr Index kMinCount =
      20;  // shorter lists have the same candidates, so they are prefixes of one another
  const bool has_filters = view_.has_filters();
  // Of a node with no edges and no features, nothing is known but what is popular.
  const bool is_unknown = view_.is_unknown(source);
  if (has_filters && !is_unknown) count = std::max(count, kMinCount);
  // The filters take the place of half of the other proposals.
  const Index breadth = has_filters ? breadth_ / 2 : breadth_;
  Proposals proposals(view_, source);
  for (const SparseMatrix& popular : popular_)
    proposals.add(popular.indices_of(view_.space.pool_of(source)),
                  is_unknown ? count : std::max(count, breadth));
  if (is_unknown) return proposals.merge(describer);

  describer.start_at(source);
  const Index nearby_count = 4 * breadth_ + 2 * count;
  const bool is_bipartite = view_.space.two_sided();
  const std::vector<NodeId> by_paths = describer.find_by_paths(nearby_count * (is_bipartite ? 3 : 1) / 4);
  proposals.add_new(by_paths, is_bipartite ? 6 : 3);
  proposals.add_new(describer.find_by_walks(nearby_count - std::ssize(by_paths)), is_bipartite ? 3 : 6);
  proposals.add_new(describer.find_by_recent_walks(nearby_count / 3), 3);
  for (const auto& [members, level] : std::views::zip(popular_members_, view_.levels))
    proposals.add(members.indices_of(level.groups.group_of[source]), breadth / 2);
  const Index embedding_count = has_filters ? breadth + count : 2 * breadth + count;
  proposals.add(indexes_->embeddings->find(view_.nodes.embeddings->row(source), embedding_count),
                embedding_count);
  if (indexes_->features) {
    const Index feature_count = 2 * breadth_ + count;
    proposals.add(indexes_->features->find(view_.nodes.smoothed_features->row(source), feature_count),
                  feature_count);
  }
  if (has_filters) propose_by_filters(describer.get_signal(), proposals);
  return proposals.merge(describer);
}

}  // namespace hiergraph
