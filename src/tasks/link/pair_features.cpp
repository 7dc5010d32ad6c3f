#include "tasks/link/pair_features.h"

#include <ranges>
#include <utility>

#include "tasks/inference/scorer.h"
#include "tasks/link/relation_groups.h"

namespace hiergraph {
namespace {

constexpr int kWalkLength = 5, kShortWalkLength = 3;
constexpr Index kGraphFeatures = 18, kFeaturesPerLevel = 6;
constexpr Index kPairFeatures = kGraphFeatures + kLevelSlots * kFeaturesPerLevel;
constexpr Index kRelationFeatures = 2 + RelationGroups::kCount * (2 + kShortWalkLength);
constexpr Index kFilterFeatures = 16, kRecencyFeatures = 16;
// The decoder reads the features as the rows of a matrix.
static_assert(padded(kPairFeatures) == kPairFeatures && padded(kRelationFeatures) == kRelationFeatures);

float compute_signed_root(float value) { return std::copysign(std::sqrt(std::abs(value)), value); }

// In a bipartite graph, the path filter covers most of what the walks would find.
Index choose_walk_budget(const LinkView& view) {
  constexpr Index kReducedBudget = 800;
  return view.has_filters() && view.is_bipartite() ? kReducedBudget : walk_budget(view.graph().rows());
}

const LinkView::Level& get_filter_level(const LinkView& view, std::size_t slot) {
  return slot == 0 ? view.levels.front() : view.levels.back();
}

}  // namespace

Index count_pair_features(const LinkView& view) {
  return kPairFeatures + (view.relation_graphs.empty() ? 0 : kRelationFeatures) +
         (view.has_filters() ? kFilterFeatures : 0) + (view.recency ? kRecencyFeatures : 0);
}

Index find_prior_feature(const LinkView& view) {
  return kPairFeatures + (view.relation_graphs.empty() ? 0 : kRelationFeatures);
}

PairDescriber::PairDescriber(const LinkView& view)
    : view_(view),
      walks_(view.walks, kWalkLength, choose_walk_budget(view)),
      shared_(view.graph()),
      source_features_(view.nodes.features->columns),
      reach_(view.graph().rows()) {
  const Index budget = walk_budget(view.graph().rows());
  for (const LinkView::Level& level : view.levels)
    level_walks_.emplace_back(level.graph, kShortWalkLength, budget / 2);
  for (const Graph& graph : view.relation_graphs)
    relation_walks_.emplace_back(view.walks, kShortWalkLength, budget, &graph);
  if (!view.has_filters()) return;
  paths_.emplace(view.get_targets(), view.path_damping);
  signal_ = make_signal();
  if (!view.recency) return;
  recent_walks_.emplace(view.recency->decayed, kShortWalkLength, 2 * budget);
  recent_signal_ = make_signal();
}

PairDescriber::Signal PairDescriber::make_signal() const {
  Signal signal;
  signal.spectrum.resize(view_.nodes.spectral->get_directions().columns());
  for (std::size_t slot = 0; slot < 2 && !view_.levels.empty(); ++slot)
    signal.group_fractions.emplace_back(get_filter_level(view_, slot).groups.count);
  return signal;
}

void PairDescriber::compute_signal(bool is_decayed, Signal& signal) const {
  const Graph& graph = is_decayed ? view_.recency->decayed.graph : view_.get_targets();
  std::ranges::fill(signal.spectrum, 0.0F);
  for (Accumulator& fractions : signal.group_fractions) fractions.clear();
  for (const NodeId v : graph.indices_of(source_)) view_.nodes.spectral->prefetch_vector(v);
  graph.for_each(source_, [&](NodeId v, float weight) {
    const float fraction = is_decayed ? weight * view_.recency->decayed.inverse_strengths[source_]
                                      : 1 / static_cast<float>(graph.row_size(source_));
    view_.nodes.spectral->add_vector(v, is_decayed ? fraction : 1, signal.spectrum);
    for (std::size_t slot = 0; slot < signal.group_fractions.size(); ++slot)
      signal.group_fractions[slot].add(get_filter_level(view_, slot).groups.group_of[v], fraction);
  });
  signal.band_lengths = view_.nodes.spectral->measure_bands(signal.spectrum);
}

void PairDescriber::start_at(NodeId source) {
  const NodeId earlier = std::exchange(source_, source);
  if (earlier == source) return;
  walks_.start_at(source);
  shared_.start_at(source);
  for (Walks& walks : relation_walks_) walks.start_at(source);
  for (std::size_t l = 0; l < level_walks_.size(); ++l)
    level_walks_[l].start_at(view_.levels[l].groups.group_of[source]);
  if (paths_) {
    paths_->start_at(source);
    compute_signal(false, signal_);
  }
  if (recent_walks_) {
    recent_walks_->start_at(source);
    compute_signal(true, recent_signal_);
  }
  if (source_features_.empty()) return;
  const SparseMatrix& features = *view_.nodes.features;
  if (earlier != kNone)
    features.for_each(earlier, [&](NodeId column, float) { source_features_[column] = 0; });
  features.for_each(source, [&](NodeId column, float value) { source_features_[column] = value; });
}

void PairDescriber::prefetch_target(NodeId target) const {
  prefetch_row(*view_.nodes.embeddings, target);
  if (paths_) view_.nodes.spectral->prefetch_vector(target);
}

void PairDescriber::describe(NodeId target, float* out) const {
  out = describe_levels(target, describe_graph(target, out));
  if (!relation_walks_.empty()) out = describe_relations(target, out);
  if (paths_) out = describe_filters(target, out);
  if (recent_walks_) describe_recency(target, out);
}

// The embedding of a node without edges or features depends only on whether the node was in the training
// data.
float PairDescriber::compute_embedding_cosine(NodeId target) const {
  if (view_.has_filters() && (view_.is_unknown(source_) || view_.is_unknown(target))) return 0;
  return dot(view_.nodes.embeddings->row(source_), view_.nodes.embeddings->row(target));
}

float* PairDescriber::describe_graph(NodeId target, float* out) const {
  // What concerns one node goes in the order of the sides or, with one side, of degree.
  const auto by_degree = [&](NodeId v) {
    return std::pair(view_.log_degrees[v], view_.neighbour_degrees[v]);
  };
  const bool in_order = view_.space.two_sided() || by_degree(source_) <= by_degree(target);
  for (const NodeId v : {in_order ? source_ : target, in_order ? target : source_}) {
    *out++ = view_.log_degrees[v];
    *out++ = view_.neighbour_degrees[v];
    *out++ = view_.log_component_sizes[view_.components.group_of[v]];
    *out++ = static_cast<float>(view_.graph().row_size(v) == 0);
  }
  const SharedNeighbours::Counts shared =
      view_.is_bipartite() ? SharedNeighbours::Counts() : shared_.with(target);
  *out++ = std::sqrt(shared.count);
  *out++ = std::sqrt(shared.adamic_adar);
  for (int steps = 2; steps <= kWalkLength; ++steps) *out++ = walks_.feature(steps, target);
  *out++ = static_cast<float>(view_.components.group_of[source_] == view_.components.group_of[target]);
  const NodeRepresentations& nodes = view_.nodes;
  *out++ = compute_embedding_cosine(target);
  float cosine = 0, smoothed_cosine = 0;
  if (!source_features_.empty()) {
    nodes.features->for_each(target,
                             [&](NodeId column, float value) { cosine += value * source_features_[column]; });
    smoothed_cosine = dot(nodes.smoothed_features->row(source_), nodes.smoothed_features->row(target));
  }
  *out++ = cosine;
  *out++ = smoothed_cosine;
  return out;
}

// A hierarchy with fewer levels than slots repeats its top.
float* PairDescriber::describe_levels(NodeId target, float* out) const {
  for (Index slot = 0; slot < kLevelSlots; ++slot) {
    if (slot >= std::ssize(view_.levels)) {
      for (Index i = 0; i < kFeaturesPerLevel; ++i, ++out)
        *out = view_.levels.empty() ? 0 : out[-kFeaturesPerLevel];
      continue;
    }
    const LinkView::Level& level = view_.levels[slot];
    const NodeId a = level.groups.group_of[source_], b = level.groups.group_of[target];
    *out++ = static_cast<float>(a == b);
    *out++ = std::min(level.log_sizes[a], level.log_sizes[b]);
    *out++ = std::max(level.log_sizes[a], level.log_sizes[b]);
    for (int steps = 1; steps <= kShortWalkLength; ++steps) *out++ = level_walks_[slot].feature(steps, b);
  }
  return out;
}

float* PairDescriber::describe_relations(NodeId target, float* out) const {
  for (const NodeId v : {source_, target}) *out++ = static_cast<float>(view_.get_targets().row_size(v) == 0);
  for (std::size_t group = 0; group < relation_walks_.size(); ++group) {
    for (const NodeId v : {source_, target}) {
      const Index degree = view_.relation_graphs[group].row_size(v);
      *out++ = degree == 0 ? 0 : std::log(static_cast<float>(degree + 1));
    }
    for (int steps = 1; steps <= kShortWalkLength; ++steps)
      *out++ = relation_walks_[group].feature(steps, target);
  }
  return out;
}

float PairDescriber::get_group_fraction(const Signal& signal, std::size_t slot, NodeId target) const {
  if (signal.group_fractions.empty()) return 0;
  return signal.group_fractions[slot][get_filter_level(view_, slot).groups.group_of[target]];
}

// By time, targets are expected to follow their recent popularity. Otherwise a source without edges is
// expected to follow popularity, and to lack ten times as many edges as another.
float PairDescriber::compute_prior(NodeId target) const {
  if (view_.recency) {
    const auto [fast, medium, slow] = view_.recency->activities[target].degrees;
    return std::log(fast + 0.1F * medium + 0.01F * slow + 0.05F);
  }
  const Graph& graph = view_.graph();
  if (graph.row_size(source_) > 0) return 0;
  return view_.log_degrees[target] +
         std::log(10 * static_cast<float>(graph.rows()) / static_cast<float>(graph.entries() + 1));
}

float* PairDescriber::describe_filters(NodeId target, float* out) const {
  constexpr float kFloor = 1e-3F;
  const PathFilter::Response response = paths_->get_response(target), max = paths_->get_max_response();
  *out++ = compute_prior(target);
  *out++ = std::log(response.linear + kFloor);
  *out++ = std::log(response.quadratic + kFloor / 10);
  *out++ = std::sqrt(response.linear / (max.linear + kFloor));
  *out++ = std::sqrt(response.quadratic / (max.quadratic + kFloor / 10));
  *out++ = std::log(max.linear + kFloor);
  *out++ = std::sqrt(paths_->get_similarity(target));
  const SpectralBasis::Response spectral =
      view_.nodes.spectral->compute_response(signal_.spectrum, signal_.band_lengths, target);
  out = std::ranges::transform(spectral.scores, out, compute_signed_root).out;
  out = std::ranges::copy(spectral.cosines, out).out;
  // Within a community the cosines are all near 1, where the logarithm of the distance tells them apart.
  const Matrix* smoothed = view_.nodes.smoothed_features.get();
  for (const float cosine : {compute_embedding_cosine(target),
                             smoothed == nullptr ? 0 : dot(smoothed->row(source_), smoothed->row(target))})
    *out++ = std::log(std::max(1 - cosine, 0.0F) + kFloor);
  *out++ = std::log(get_group_fraction(signal_, 0, target) + 0.01F);
  *out++ = std::sqrt(get_group_fraction(signal_, 1, target));
  *out++ = view_.log_degrees[target];
  return out;
}

void PairDescriber::describe_recency(NodeId target, float* out) const {
  for (const NodeId v : {source_, target}) {
    const Recency::Activity& activity = view_.recency->activities[v];
    for (const float degree : activity.degrees) *out++ = std::log(degree + 0.2F);
    for (const float age : {activity.min_age, activity.max_age}) *out++ = std::log(age + 0.003F);
  }
  for (int steps = 2; steps <= kShortWalkLength; ++steps)
    *out++ = std::log(1 + 1e4F * recent_walks_->ends(steps)[target]);
  const SpectralBasis::Response spectral =
      view_.nodes.spectral->compute_response(recent_signal_.spectrum, recent_signal_.band_lengths, target);
  *out++ = compute_signed_root(spectral.scores.back());
  out = std::ranges::copy(spectral.cosines, out).out;
  *out = std::sqrt(get_group_fraction(recent_signal_, 0, target));
}

void PairDescriber::deduplicate(std::vector<NodeId>& nodes) {
  for (const NodeId v : nodes) reach_.add(v, 0);
  nodes.assign_range(reach_.keys());
  reach_.clear();
}

std::vector<NodeId> PairDescriber::take_ranked(Index count) {
  keep_largest(ranked_, count);
  return {std::from_range, std::views::values(ranked_)};
}

std::vector<NodeId> PairDescriber::rank_walk_ends(const Walks& walks, int min_steps, int max_steps,
                                                  Index count) {
  float discount = 1;
  for (int steps = min_steps; steps <= max_steps; ++steps, discount /= 2) {
    if (view_.is_bipartite() && steps % 2 == 0) continue;
    for (const NodeId v : walks.ends(steps).keys()) reach_.add(v, discount * walks.ends(steps)[v]);
  }
  ranked_.clear();
  reach_.drain([&](NodeId v, float reach) {
    const bool is_known =
        shared_.is_neighbour(v) && (!view_.relation_targets || has_edge(view_.get_targets(), source_, v));
    if (!is_known && view_.space.allows(source_, v)) ranked_.emplace_back(reach, v);
  });
  return take_ranked(count);
}

// With other relations, the neighbors along them are candidates too.
std::vector<NodeId> PairDescriber::find_by_walks(Index count) {
  return rank_walk_ends(walks_, view_.relation_targets ? 1 : 2, kWalkLength, count);
}

std::vector<NodeId> PairDescriber::find_by_recent_walks(Index count) {
  return recent_walks_ ? rank_walk_ends(*recent_walks_, 2, kShortWalkLength, count) : std::vector<NodeId>();
}

std::vector<NodeId> PairDescriber::find_by_paths(Index count) {
  if (!paths_) return {};
  paths_->select_largest(count, ranked_);
  std::erase_if(ranked_, [&](const auto& entry) { return !view_.space.allows(source_, entry.second); });
  return take_ranked(count);
}

}  // namespace hiergraph
