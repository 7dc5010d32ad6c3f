#include "tasks/link/non_edges.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace hiergraph {
namespace {

// With one side, returns the source of the pair's earliest row.
NodeId find_edge_source(const Dataset& data, const PairSpace& space, Pair pair) {
  const std::vector<TimedEdge>& rows = data.edges().rows;
  if (space.two_sided()) return pair.source;
  const auto get_pair = [&](const TimedEdge& row) { return space.ordered({row.source, row.target}); };
  const auto first = std::ranges::lower_bound(rows, pair, {}, get_pair);
  return first != rows.end() && get_pair(*first) == pair ? first->source : pair.source;
}

// Returns up to `count` distinct targets in `pool` for which `is_free` holds, in random order. `taken_count`
// is about the number for which it does not.
template <class IsFree>
std::vector<NodeId> draw_targets(std::span<const NodeId> pool, Index count, Index taken_count, IsFree is_free,
                                 Random& random) {
  std::vector<NodeId> targets;
  if (std::ssize(pool) <= 4 * (count + taken_count)) {
    targets.assign_range(std::views::filter(pool, is_free));
  } else {
    while (std::ssize(targets) < count) {
      for (Index draws = count - std::ssize(targets); draws > 0; --draws) {
        if (const NodeId target = pool[random.below(std::ssize(pool))]; is_free(target))
          targets.push_back(target);
      }
      std::ranges::sort(targets);
      targets.erase(std::ranges::unique(targets).begin(), targets.end());
    }
  }
  random.shuffle(targets);
  targets.resize(std::min(std::ssize(targets), count));
  return targets;
}

void add_non_edges_by_source(std::span<EdgePart* const> parts, const Dataset& data, const PairSpace& space,
                             const Graph& taken, Random& random) {
  std::vector<NodeId> sources;
  std::vector<EdgePart*> owners;
  for (EdgePart* part : parts) {
    for (const Pair edge : part->edges) sources.push_back(find_edge_source(data, space, edge));
    owners.resize(sources.size(), part);
  }
  const SparseMatrix requests = members_of(sources, space.node_count());
  // With one side: the sorted sources that have drawn each node.
  std::vector<std::vector<NodeId>> drawn_by(space.two_sided() ? 0 : space.node_count());
  for (NodeId source = 0; source < requests.rows(); ++source) {
    if (requests.row_size(source) == 0) continue;
    const std::span<const NodeId> mirrored = drawn_by.empty() ? std::span<const NodeId>() : drawn_by[source];
    const auto is_free = [&](NodeId target) {
      return target != source && !has_edge(taken, source, target) &&
             !std::ranges::binary_search(mirrored, target);
    };
    const std::vector<NodeId> targets =
        draw_targets(space.targets_of(source), requests.row_size(source),
                     taken.row_size(source) + std::ssize(mirrored) + 1, is_free, random);
    for (const auto [target, request] : std::views::zip(targets, requests.indices_of(source))) {
      owners[request]->non_edges.push_back(space.ordered({source, target}));
      if (!drawn_by.empty()) drawn_by[target].push_back(source);
    }
  }
}

void add_uniform_non_edges(std::span<EdgePart* const> parts, const Dataset& data, const PairSpace& space,
                           const Graph& taken, Random& random) {
  Index requested = 0;
  for (const EdgePart* part : parts) requested += std::ssize(part->edges);
  std::vector<Pair> drawn = space.draw_non_edges(taken, requested, random);
  const Index found = std::ssize(drawn);
  for (EdgePart* part : parts) {
    const Index count = std::min(std::ssize(drawn), divide_up(std::ssize(part->edges) * found, requested));
    if (count == 0) {
      refuse("{} is complete, or nearly: only {} could still become edges, too few to learn from.{}",
             data.name, counted(found, "pair"),
             space.two_sided()
                 ? " It was read as having two sides; if its nodes are of one kind, pass --sides 1"
                 : "");
    }
    part->non_edges.assign(drawn.end() - count, drawn.end());
    drawn.resize(drawn.size() - count);
  }
}

}  // namespace

void add_non_edges(std::vector<EdgePart*> parts, const Dataset& data, const Graph& taken, Random& random) {
  const auto has_non_edges = [](const EdgePart* part) { return !part->non_edges.empty(); };
  std::erase_if(parts, has_non_edges);
  const PairSpace space(data);
  if (space.two_sided() || !data.edges().rows.empty())
    add_non_edges_by_source(parts, data, space, taken, random);
  if (!std::ranges::all_of(parts, has_non_edges)) add_uniform_non_edges(parts, data, space, taken, random);
}

}  // namespace hiergraph
