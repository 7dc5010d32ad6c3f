#include "models/levels/lazy_levels.h"

#include <algorithm>
#include <numeric>

#include "core/memory.h"
#include "core/prefetch.h"
#include "core/sparse_rows.h"
#include "models/levels/edge_channels.h"

namespace hiergraph {
namespace {

constexpr Index kRowsInTask = 256;

// A graph, seen in another numbering.
struct Renumbered {
  const Graph& graph;
  const std::vector<NodeId>&item_of_row, &row_of_item;

  // These rows, with `entry(v, u, weight)` for each edge and, if `looped`, first `entry(v, v, loop)`. The
  // rows lie far apart in the graph, so each pass is a short loop whose cache misses overlap.
  template <class Entry>
  SparseMatrix select(std::span<const NodeId> rows, bool looped, float loop, const Entry& entry) const {
    constexpr Index kAhead = 8;
    const std::vector<NodeId> items = hiergraph::select(item_of_row, rows);
    const Index count = std::ssize(rows), first = looped ? 1 : 0;
    SparseMatrix out{.columns = graph.rows(), .offsets = std::vector<Index>(count + 1)};
    for (Index i = 0; i < count; ++i) out.offsets[i + 1] = out.offsets[i] + first + graph.row_size(items[i]);
    out.indices.resize(out.offsets.back());
    out.values.resize(out.offsets.back(), loop);
    parallel_ranges(count, kRowsInTask, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index ahead = graph.offsets[items[std::min(i + kAhead, count - 1)]];
        prefetch(graph.indices.data() + ahead, 2);
        prefetch(graph.values.data() + ahead, 2);
        if (looped) out.indices[out.offsets[i]] = items[i];
        std::ranges::copy(graph.indices_of(items[i]), out.indices.data() + out.offsets[i] + first);
        std::ranges::copy(graph.values_of(items[i]), out.values.data() + out.offsets[i] + first);
      }
      for (Index e = out.offsets[begin]; e < out.offsets[end]; ++e)
        out.indices[e] = row_of_item[out.indices[e]];
      for (Index i = begin; i < end; ++i) {
        for (Index e = out.offsets[i]; e < out.offsets[i + 1]; ++e)
          out.values[e] = static_cast<float>(entry(rows[i], out.indices[e], out.values[e]));
      }
    });
    return out;
  }

  template <class Entry>
  nn::Operator lazy(bool looped, float loop, const Entry& entry) const {
    return nn::lazy_operator(graph.rows(), graph.rows(),
                             [*this, looped, loop, entry](std::span<const NodeId> rows) {
                               return select(rows, looped, loop, entry);
                             });
  }

  // Edges of weight zero stay, with no effect.
  nn::Operator aggregation(Aggregation kind, double unit) const {
    const auto scales = std::make_shared<std::vector<float>>();
    resize_large(*scales, graph.rows());
    parallel_ranges(graph.rows(), 1 << 14, [&](Index begin, Index end) {
      for (Index item = begin; item < end; ++item) {
        const auto weights = graph.values_of(item);
        (*scales)[row_of_item[item]] = static_cast<float>(
            aggregation_scale(kind, std::accumulate(weights.begin(), weights.end(), 0.0) / unit));
      }
    });
    const double nothing = kind == Aggregation::kLogits ? -1e4 : 0, factor = 1 / unit;
    return lazy(is_looped(kind), static_cast<float>(unit), [=](NodeId v, NodeId u, float weight) {
      const float* scale = scales->data();
      if (weight == 0) return nothing;
      return aggregation_entry(kind, scale[v], kind == Aggregation::kSymmetric ? scale[u] : 0,
                               weight * factor);
    });
  }
};

}  // namespace

LazyLevels::LazyLevels(const Graph& graph, const LevelTree& tree, double weight_unit, const Arcs& arcs)
    : LevelOperators(graph.rows()), graph_(graph), tree_(tree), weight_unit_(weight_unit) {
  if (arcs.channels) {
    channels_ = arcs.channels->make_channels(tree);
    edge_summary_ = arcs.channels->make_summary(tree);
  } else if (arcs.matrix != nullptr) {
    channels_ = {direction(arcs, true), direction(arcs, false)};
  }
}

LazyLevels::LazyLevels(const Graph& graph, const LevelTree& tree, double weight_unit, const Arcs& arcs,
                       const Hierarchy& hierarchy, int gamma)
    : LazyLevels(graph, tree, weight_unit, arcs) {
  if (hierarchy.depth() == 0) return;
  groups_ = group_graph(graph, hierarchy, gamma);
  super_node_infos_ = describe_super_nodes(tree, groups_, weight_unit);
  if (gamma == 0)
    std::ranges::for_each(groups_.values, [&](float& weight) { weight /= static_cast<float>(weight_unit); });
  children_ = nn::make_operator(members_of(tree.finest, tree.super_count()));
  carry_ = nn::make_operator(carry_matrix(tree.parent, tree.divisors));
  ancestors_ = nn::lazy_operator(graph.rows(), tree.super_count(),
                                 [&tree](std::span<const NodeId> rows) { return tree.ancestors(rows); });
}

nn::Operator LazyLevels::adjacency(double factor) const {
  return Renumbered{graph_, tree_.node_of_row, tree_.row_of_node}.lazy(
      false, 0, [scale = factor / weight_unit_](NodeId, NodeId, float weight) { return scale * weight; });
}

LevelOperators::Within LazyLevels::make_within(Aggregation kind) const {
  return {Renumbered{graph_, tree_.node_of_row, tree_.row_of_node}.aggregation(kind, weight_unit_),
          Renumbered{groups_, tree_.group_of_super, tree_.super_of_group}.aggregation(kind, 1)};
}

nn::Operator LazyLevels::direction(const Arcs& arcs, bool outgoing) const {
  const auto fill = [this, arcs, outgoing](NodeId row, SparseMatrix& out) {
    const auto end = [&](NodeId v) { return arcs.nodes.empty() ? v : arcs.nodes[v]; };
    const NodeId v = tree_.node_of_row[row];
    const Index first = out.entries();
    double total = 0;
    for (const NodeId u : graph_.indices_of(v)) {
      const Index e = find_edge(*arcs.matrix, end(outgoing ? v : u), end(outgoing ? u : v));
      if (e < 0 || arcs.matrix->values[e] == 0) continue;
      out.add(tree_.row_of_node[u], arcs.matrix->values[e]);
      total += arcs.matrix->values[e];
    }
    for (float& weight : std::span(out.values).subspan(first)) weight = static_cast<float>(weight / total);
  };
  return nn::lazy_operator(
      node_count(), node_count(), [fill, columns = node_count()](std::span<const NodeId> rows) {
        return make_rows(std::ssize(rows), columns, [&](Index i, SparseMatrix& out) { fill(rows[i], out); });
      });
}

}  // namespace hiergraph
