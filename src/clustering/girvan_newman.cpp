// Removes the edge of highest betweenness again and again. Paths count hops; an edge's betweenness is divided
// by its weight (Newman, 2004). Only the component that lost an edge is scored again.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "clustering/clusterers.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr Index kMaxEdges = 25'000;  // the time grows with the square of this

// A larger component's betweenness is estimated from this many sources (Brandes and Pich, 2007).
constexpr Index kMaxSources = 128;
constexpr Index kSourcesPerTask = 32;

// Adds, for each entry of `graph`, the shortest paths from `sources` that arrive through it (Brandes, 2001).
void count_paths(const Graph& graph, std::span<const NodeId> sources, std::vector<double>& through) {
  struct Arc {
    NodeId from, to;
    Index entry;
  };
  std::vector<NodeId> distance(graph.rows()), queue(graph.rows());
  std::vector<double> paths(graph.rows()), beyond(graph.rows());
  std::vector<Arc> arcs(graph.entries() + 1);
  for (const NodeId source : sources) {
    std::ranges::fill(distance, kNone);
    std::ranges::fill(paths, 0);
    distance[source] = 0;
    paths[source] = 1;
    queue[0] = source;
    Index arc_count = 0;
    for (Index head = 0, tail = 1; head < tail; ++head) {
      const NodeId v = queue[head];
      for (Index e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
        const NodeId u = graph.indices[e];
        if (distance[u] == kNone) distance[queue[tail++] = u] = distance[v] + 1;
        arcs[arc_count] = {v, u, e};
        arc_count += static_cast<Index>(distance[u] > distance[v]);
      }
    }
    for (Index i = 0; i < arc_count; ++i) paths[arcs[i].to] += paths[arcs[i].from];
    for (NodeId v = 0; v < graph.rows(); ++v) beyond[v] = 1 / paths[v];
    for (Index i = arc_count - 1; i >= 0; --i) {
      through[arcs[i].entry] += paths[arcs[i].from] * beyond[arcs[i].to];
      beyond[arcs[i].from] += beyond[arcs[i].to];
    }
  }
}

// A connected part of what is left of the graph, and the edge that it would lose next.
struct Component {
  std::vector<NodeId> nodes;
  Graph graph;
  double betweenness = 0;
  NodeId from = 0, to = 0;

  void find_next_edge(Random& random) {
    std::vector<NodeId> sources = sequence(graph.rows());
    random.shuffle(sources);
    sources.resize(std::min<Index>(graph.rows(), kMaxSources));
    std::vector<std::vector<double>> counts(divide_up(std::ssize(sources), kSourcesPerTask));
    parallel_ranges(std::ssize(sources), kSourcesPerTask, [&](Index begin, Index end) {
      counts[begin / kSourcesPerTask].resize(graph.entries());
      count_paths(graph, std::span(sources).subspan(begin, end - begin), counts[begin / kSourcesPerTask]);
    });
    betweenness = -1;
    const double scale = graph.rows() / static_cast<double>(sources.size());
    for (NodeId v = 0; v < graph.rows(); ++v) {
      for (Index e = graph.offsets[v]; e < graph.offsets[v + 1] && graph.indices[e] < v; ++e) {
        const Index reverse = find_edge(graph, graph.indices[e], v);
        double score = 0;
        for (const std::vector<double>& count : counts) score += count[e] + count[reverse];
        score = graph.values[e] > 0 ? score * scale / graph.values[e] : INFINITY;
        if (score > betweenness) std::tie(betweenness, from, to) = std::tuple(score, v, graph.indices[e]);
      }
    }
  }

  void remove_next_edge() {
    for (const auto& [v, u] : {std::pair(from, to), std::pair(to, from)}) {
      const Index entry = find_edge(graph, v, u);
      graph.indices.erase(graph.indices.begin() + entry);
      graph.values.erase(graph.values.begin() + entry);
      for (NodeId row = v; row < graph.rows(); ++row) --graph.offsets[row + 1];
    }
  }

  bool operator<(const Component& other) const {
    return std::tie(betweenness, nodes[0]) < std::tie(other.betweenness, other.nodes[0]);
  }
};

}  // namespace

Hierarchy girvan_newman(const Graph& graph, const ClusterSettings& settings) {
  if (edge_count(graph) > kMaxEdges) {
    refuse(
        "girvan-newman takes graphs of up to {} edges, and this one has {}; use --hierarchy louvain or "
        "leiden",
        kMaxEdges, edge_count(graph));
  }
  const Hierarchy sizes = louvain(graph, settings);
  Random random(settings.seed, "girvan-newman");
  Partition current{std::vector<NodeId>(graph.rows()), 0};
  std::vector<Component> heap;
  const auto add_components = [&](const Component& whole) {
    const Partition parts = connected_components(whole.graph);
    const SparseMatrix members = members_of(parts.group_of, parts.count);
    std::vector<NodeId> positions(whole.graph.rows());
    for (NodeId part = 0; part < parts.count; ++part) {
      const auto own = members.indices_of(part);
      for (NodeId i = 0; i < std::ssize(own); ++i) positions[own[i]] = i;
      Component component{select(whole.nodes, own), subgraph(whole.graph, own, positions)};
      for (const NodeId v : component.nodes) current.group_of[v] = component.nodes[0];
      if (own.size() == 1) continue;
      component.find_next_edge(random);
      heap.push_back(std::move(component));
      std::push_heap(heap.begin(), heap.end());
    }
    current.count += parts.count;
  };

  add_components({sequence(graph.rows()), graph});
  std::vector<std::vector<NodeId>> memberships(sizes.depth());
  for (Index level = sizes.depth() - 1; level >= 0; --level) {
    while (current.count < sizes.levels[level].count) {
      if (settings.reporter != nullptr) {
        settings.reporter->progress("finding communities",
                                    current.count / static_cast<double>(sizes.levels[0].count));
      }
      std::pop_heap(heap.begin(), heap.end());
      Component component = std::move(heap.back());
      heap.pop_back();
      component.remove_next_edge();
      --current.count;
      add_components(component);
    }
    memberships[level] = current.group_of;
  }
  return Hierarchy::from_memberships(memberships);
}

}  // namespace hiergraph
