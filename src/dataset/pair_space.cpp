#include "dataset/pair_space.h"

#include <algorithm>
#include <flat_set>

namespace hiergraph {

Graph graph_of(std::span<const Pair> edges, const Graph& weighted) {
  EdgeList list;
  for (const auto& [source, target] : edges) {
    const Index entry = find_edge(weighted, source, target);
    list.add(source, target);
    list.weights.push_back(entry < 0 ? 1 : weighted.values[entry]);
  }
  return build_graph(weighted.rows(), list);
}

PairSpace::PairSpace(const Dataset& data)
    : two_sided_(data.edges().is_bipartite() || !data.sides.empty()),
      class_count_(data.has_named_types ? 2 * static_cast<NodeId>(data.node_sets.size()) : 2),
      class_of_(data.node_count()),
      graph_of_(data.is_collection() ? data.graphs.group_of : std::vector<NodeId>(data.node_count())) {
  for (NodeId v = 0; v < node_count(); ++v) {
    const NodeType type = data.node_types[v];
    const bool is_target = two_sided_ && (data.edges().is_bipartite() ? type == data.edges().target_type
                                                                      : data.sides[v] == Side::kTarget);
    class_of_[v] = (data.has_named_types ? 2 * type : 0) + (is_target ? 1 : 0);
  }
  const SparseMatrix members = members_of(class_of_, class_count_);
  target_classes_.columns = class_count_;
  for (NodeId own = 0; own < class_count_; ++own) {
    std::flat_set<NodeId> joined;
    if (own % 2 == 0 && data.has_named_types) {
      for (const NodeId v : members.indices_of(own)) {
        for (const NodeId u : data.graph.indices_of(v)) joined.insert(class_of_[u]);
      }
    } else if (own % 2 == 0) {
      joined.insert(two_sided_ ? 1 : 0);
    }
    for (const NodeId other : joined) target_classes_.add(other, 1);
    target_classes_.end_row();
  }

  const SparseMatrix source_classes = transpose(target_classes_);
  SparseMatrix pools_of_target{.columns = Index{std::max(data.graphs.count, 1)} * class_count_};
  for (NodeId v = 0; v < node_count(); ++v) {
    if (is_source(v)) sources_.push_back(v);
    for (const NodeId other : source_classes.indices_of(class_of_[v]))
      pools_of_target.add(graph_of_[v] * class_count_ + other, 1);
    pools_of_target.end_row();
  }
  pools_ = transpose(pools_of_target);
}

Pair PairSpace::ordered(Pair pair) const {
  const bool reversed = two_sided_ ? class_of_[pair.source] % 2 == 1 : pair.target < pair.source;
  return reversed ? Pair{pair.target, pair.source} : pair;
}

std::vector<Pair> PairSpace::edges_of(const Graph& graph) const {
  std::vector<Pair> edges;
  for (const NodeId source : sources_) {
    for (const NodeId target : graph.indices_of(source)) {
      if (two_sided_ || source < target) edges.push_back({source, target});
    }
  }
  return edges;
}

std::vector<Pair> PairSpace::draw_non_edges(const Graph& taken, Index count, Random& random) const {
  std::vector<Index> ends;  // each source's share of all (source, target) slots
  ends.reserve(sources_.size());
  for (const NodeId source : sources_)
    ends.push_back((ends.empty() ? 0 : ends.back()) + std::ssize(targets_of(source)));
  const Index slots = ends.empty() ? 0 : ends.back();
  const auto is_free = [&](Pair pair) {
    return allows(pair.source, pair.target) && !has_edge(taken, pair.source, pair.target);
  };

  std::vector<Pair> pairs;
  if (slots <= 8 * (count + taken.entries() + node_count())) {
    // Draws would mostly miss, and listing all pairs costs no more than the graph does.
    for (const NodeId source : sources_) {
      for (const NodeId target : targets_of(source)) {
        if ((two_sided_ || source < target) && is_free({source, target})) pairs.push_back({source, target});
      }
    }
  } else {
    while (std::ssize(pairs) < count) {
      for (Index draws = (count - std::ssize(pairs)) * 5 / 4; draws > 0; --draws) {
        const auto slot = static_cast<Index>(random.uniform() * static_cast<double>(slots));
        const Index i = std::ranges::upper_bound(ends, slot) - ends.begin();
        const Pair pair = ordered({sources_[i], targets_of(sources_[i])[ends[i] - 1 - slot]});
        if (is_free(pair)) pairs.push_back(pair);
      }
      std::ranges::sort(pairs);
      pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
    }
  }
  random.shuffle(pairs);
  pairs.resize(std::min(std::ssize(pairs), count));
  return pairs;
}

}  // namespace hiergraph
