#include "tasks/link/link_data.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hiergraph {
namespace {

constexpr Index kFolds = 10;

// Moves all edges of a few sources from `known` to `hidden`, unless enough sources already have all theirs
// there. The decoder then learns to score the targets of a new source.
void isolate_sources(const PairSpace& space, const Graph& graph, Index fold_count, Random random,
                     std::vector<Pair>& known, std::vector<Pair>& hidden) {
  constexpr double kIsolatedFraction = 0.02, kMaxIsolatedSources = 300;  // the latter over all folds
  std::vector<Index> degrees(graph.rows());
  for (const auto [source, target] : known) {
    ++degrees[source];
    ++degrees[target];
  }
  std::vector<NodeId> sources = space.sources();
  std::erase_if(sources, [&](NodeId v) { return graph.row_size(v) == 0; });
  const Index source_count = std::ssize(sources),
              degree_sum = (space.two_sided() ? 1 : 2) * std::ssize(known);
  const Index count = static_cast<Index>(std::min(kIsolatedFraction * static_cast<double>(source_count),
                                                  kMaxIsolatedSources / static_cast<double>(fold_count)) +
                                         random.uniform()) -
                      static_cast<Index>(std::erase_if(sources, [&](NodeId v) { return degrees[v] == 0; }));
  std::erase_if(sources, [&](NodeId v) { return degrees[v] * source_count > degree_sum; });  // above the mean
  random.shuffle(sources);
  sources.resize(std::clamp<Index>(count, 0, std::ssize(sources)));
  for (const NodeId v : sources) degrees[v] = 0;
  const auto moved = std::ranges::stable_partition(
      known, [&](Pair edge) { return degrees[edge.source] > 0 && degrees[edge.target] > 0; });
  hidden.append_range(moved);
  known.erase(moved.begin(), moved.end());
}

}  // namespace

LinkData::LinkData(LinkTargets link_targets, EdgeSplit edge_split, FeatureEncoding feature_encoding)
    : targets(std::move(link_targets)),
      data(targets.get_full_data()),
      space(targets.get_data()),
      split(std::move(edge_split)),
      training(keep_edges(split.train.edges)),
      encoding(std::move(feature_encoding)),
      features(comparable_features(encoding, data)) {}

VisibleEdges LinkData::keep_edges(std::span<const Pair> edges) const {
  if (!is_by_time())
    return targets.find_visible_edges({graph_of(edges, targets.get_data().graph), {}}, INFINITY);
  const double end_time = split.times[std::min(edges.size(), split.timeline.size())];
  return targets.find_visible_edges(merge_edges_before(targets.get_data(), edges, end_time), end_time);
}

// Each fold trains HC-GNN on the edges of all relations, so many edges of other relations also limit their
// number.
Index LinkData::choose_fold_count() const {
  constexpr Index kTimeFolds = 4;         // the earlier ones would have too little past
  constexpr Index kMinRelationFolds = 3;  // for a small relation in a large graph
  constexpr Index kSufficientEdges = 20'000;
  const EdgeView edges = training.get_view();
  const auto count_for = [](Index size) { return divide_up(kSufficientEdges * kFolds, size); };
  return std::min({is_by_time() ? kTimeFolds : kFolds,
                   count_for(space.two_sided() ? edge_count(edges.targets) : edges.targets.entries()),
                   std::max(kMinRelationFolds, count_for(edge_count(edges.graph)))});
}

LinkData::Fold LinkData::make_fold(Index index, std::uint64_t seed) const {
  std::vector<Pair> edges = is_by_time() ? split.timeline : split.train.edges;
  if (!is_by_time()) Random(seed, "edge folds").shuffle(edges);
  const auto end = edges.end() - std::ssize(edges) * index / kFolds,
             begin = edges.end() - std::ssize(edges) * (index + 1) / kFolds;
  std::vector<Pair> hidden(begin, end);
  edges.erase(begin, is_by_time() ? edges.end() : end);
  const Graph& graph = training.targets.graph;
  if (!is_by_time() && (!space.two_sided() || features->columns > 0))
    isolate_sources(space, graph, choose_fold_count(), {derive_key(seed, index), "isolated sources"}, edges,
                    hidden);
  return {keep_edges(edges), graph_of(hidden, graph)};
}

}  // namespace hiergraph
