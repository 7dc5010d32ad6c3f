#include "models/graphs/descriptors.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/parallel.h"
#include "core/random.h"
#include "core/sparse_rows.h"

namespace hiergraph {
namespace {

constexpr int kSubtreeDepth = 5, kMaxDistance = 10;
constexpr Index kMaxEdgeVisits = 160;  // of the breadth-first search from one node
constexpr std::uint64_t kOtherPatternBit = std::uint64_t{1} << 63;  // is clear in the key of a subtree
constexpr std::size_t kMaxSubtrees = 100'000, kMaxOtherPatterns = 20'000;

// An open-addressing table from keys, which are hashes already, to positive integers.
class KeyCounter {
 public:
  struct Slot {
    std::uint64_t key = 0;
    NodeId count = 0;
  };

  void add(std::uint64_t key, NodeId count = 1) {
    Slot& slot = slots_[find_slot(key)];
    size_ += slot.count == 0 ? 1 : 0;
    slot = {key, slot.count + count};
    if (2 * size_ < slots_.size()) return;
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (old.count > 0) slots_[find_slot(old.key)] = old;
    }
  }
  NodeId get_count(std::uint64_t key) const { return slots_[find_slot(key)].count; }
  auto get_entries() const {
    return std::views::filter(slots_, [](const Slot& slot) { return slot.count > 0; });
  }

 private:
  std::size_t find_slot(std::uint64_t key) const {
    for (std::size_t i = key;; ++i) {
      const Slot& slot = slots_[i &= slots_.size() - 1];
      if (slot.key == key || slot.count == 0) return i;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(1024);
  std::size_t size_ = 0;
};

// Counts the patterns of one graph.
class PatternCounter {
 public:
  PatternCounter(const AttributedGraphs& input, NodeId graph)
      : input_(input), nodes_(input.members.indices_of(graph)), visits_(nodes_.size()) {
    for (const NodeId v : nodes_) colours_.push_back(derive_key(1, input.nodes.get_colour(v)));
  }

  KeyCounter count() && {
    for (NodeId root = 0; root < std::ssize(nodes_); ++root) count_pairs_and_cycles(root);
    count_subtrees();
    return std::move(counts_);
  }

 private:
  struct Visit {
    NodeId root = kNone, distance = 0;
    NodeId branch = kNone;  // the neighbor of the root through which the search came
  };

  std::span<const NodeId> get_neighbors(NodeId position) const {
    return input_.graph.indices_of(nodes_[position]);
  }
  void add_other_pattern(std::uint64_t hash) { counts_.add(scramble(hash) | kOtherPatternBit); }

  // The search expands a whole frontier or none of it, so that its result does not depend on the order.
  void count_pairs_and_cycles(NodeId root) {
    visits_[root] = {root};
    queue_ = {root};
    Index edge_visits = 0, cycle_length = 2 * kMaxDistance + 1;
    for (std::size_t begin = 0, end = 1; begin < end && visits_[queue_[begin]].distance < kMaxDistance;
         begin = std::exchange(end, queue_.size())) {
      for (std::size_t i = begin; i < end; ++i) edge_visits += std::ssize(get_neighbors(queue_[i]));
      if (edge_visits > kMaxEdgeVisits) break;
      for (std::size_t i = begin; i < end; ++i) {
        const Visit from = visits_[queue_[i]];
        for (const NodeId u : get_neighbors(queue_[i])) {
          const NodeId position = input_.positions[u];
          if (Visit& to = visits_[position]; to.root != root) {
            to = {root, from.distance + 1, i == 0 ? position : from.branch};
            queue_.push_back(position);
            if (colours_[root] <= colours_[position])
              add_other_pattern(3 * colours_[root] + colours_[position] + to.distance);
          } else if (position != root && to.branch != from.branch) {
            cycle_length = std::min<Index>(cycle_length, from.distance + to.distance + 1);
          }
        }
      }
    }
    if (cycle_length > 2 * kMaxDistance) return;
    add_other_pattern(derive_key(colours_[root], cycle_length));
    add_other_pattern(derive_key(2, cycle_length));
  }

  void count_subtrees() {
    const Graph& graph = input_.graph;
    std::vector<std::uint64_t> refined(colours_.size());
    for (int depth = 0;; ++depth, colours_.swap(refined)) {
      for (const std::uint64_t colour : colours_) counts_.add(colour & ~kOtherPatternBit);
      if (depth == kSubtreeDepth) return;
      for (const auto [position, v] : std::views::enumerate(nodes_)) {
        std::uint64_t sum = 0;  // which does not depend on the order
        for (Index e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e)
          sum += scramble(colours_[input_.positions[graph.indices[e]]] + input_.edges.get_colour(e));
        refined[position] = derive_key(colours_[position], sum);
      }
    }
  }

  const AttributedGraphs& input_;
  std::span<const NodeId> nodes_;
  std::vector<std::uint64_t> colours_;
  std::vector<Visit> visits_;
  std::vector<NodeId> queue_;
  KeyCounter counts_;
};

// Returns the counts of the nodes and edges of `graph`, the edges' total weight, the sums of the node and
// edge features, and the means and maxima of the node features.
std::vector<double> compute_statistics(const AttributedGraphs& input, Index graph) {
  const Index node_columns = input.nodes.rows.columns, edge_columns = input.edges.rows.columns;
  std::vector<double> values(3 + 3 * node_columns + edge_columns);
  double *node_sums = &values[3], *edge_sums = node_sums + node_columns, *means = edge_sums + edge_columns,
         *maxima = means + node_columns;
  for (const NodeId v : input.members.indices_of(graph)) {
    values[0] += 1;
    input.nodes.rows.for_each(input.nodes.index_of[v], [&](NodeId column, double value) {
      node_sums[column] += value;
      maxima[column] = maxima[column] == 0 ? value : std::max(maxima[column], value);  // of the non-zeros
    });
    for (Index e = input.graph.offsets[v]; e < input.graph.offsets[v + 1]; ++e) {
      values[1] += 0.5;
      values[2] += 0.5 * input.graph.values[e] / input.weight_unit;
      if (edge_columns > 0)
        input.edges.rows.for_each(input.edges.index_of[e],
                                  [&](NodeId column, double value) { edge_sums[column] += value / 2; });
    }
  }
  for (Index column = 0; column < node_columns; ++column) means[column] = node_sums[column] / values[0];
  return values;
}

}  // namespace

std::vector<std::uint64_t> select_patterns(const AttributedGraphs& input, std::span<const NodeId> graphs) {
  constexpr Index kChunkGraphs = 128;
  KeyCounter graph_counts;
  for (const auto chunk : std::views::chunk(graphs, kChunkGraphs)) {
    std::vector<KeyCounter> counts(chunk.size());
    parallel_for(std::ssize(chunk), [&](Index i) { counts[i] = PatternCounter(input, chunk[i]).count(); });
    for (const KeyCounter& counter : counts) {
      for (const KeyCounter::Slot& slot : counter.get_entries()) graph_counts.add(slot.key);
    }
  }
  std::vector<std::uint64_t> keys;
  for (const bool are_subtrees : {true, false}) {
    std::vector<std::pair<NodeId, std::uint64_t>> frequent;
    for (const auto [key, count] : graph_counts.get_entries()) {
      if (count >= 2 && (key < kOtherPatternBit) == are_subtrees) frequent.emplace_back(count, key);
    }
    std::ranges::sort(frequent, std::greater());
    keys.append_range(frequent | std::views::values |
                      std::views::take(are_subtrees ? kMaxSubtrees : kMaxOtherPatterns));
  }
  std::ranges::sort(keys);
  return keys;
}

bool has_subtrees(std::span<const std::uint64_t> pattern_keys) {
  return !pattern_keys.empty() && pattern_keys[0] < kOtherPatternBit;
}

GraphDescriptors::GraphDescriptors(const AttributedGraphs& input, std::span<const std::uint64_t> pattern_keys)
    : first_sum_(input.graph_features.columns),
      first_statistic_(first_sum_ + 3 + input.nodes.rows.columns + input.edges.rows.columns),
      first_subtree_(first_statistic_ + 2 * input.nodes.rows.columns),
      subtree_count_(std::ranges::lower_bound(pattern_keys, kOtherPatternBit) - pattern_keys.begin()) {
  KeyCounter column_of;
  for (const auto [index, key] : std::views::enumerate(pattern_keys))
    column_of.add(key, static_cast<NodeId>(first_subtree_ + index));
  table_ = make_rows(
      input.members.rows(), first_subtree_ + std::ssize(pattern_keys), [&](Index graph, SparseMatrix& out) {
        input.graph_features.for_each(graph, [&](NodeId column, float value) { out.add(column, value); });
        for (const auto [index, value] : std::views::enumerate(compute_statistics(input, graph))) {
          if (value != 0) out.add(first_sum_ + index, value);
        }
        std::vector<std::pair<NodeId, NodeId>> entries;
        const KeyCounter counts = PatternCounter(input, static_cast<NodeId>(graph)).count();
        for (const auto [key, count] : counts.get_entries()) {
          if (const NodeId column = column_of.get_count(key); column > 0) entries.emplace_back(column, count);
        }
        std::ranges::sort(entries);
        for (const auto& [column, count] : entries) out.add(column, count);
      });
}

Matrix GraphDescriptors::compute_sums(bool for_amounts) const {
  Matrix sums(table_.rows(), first_statistic_);
  for (Index graph = 0; graph < sums.rows(); ++graph) {
    table_.for_each(graph, [&](NodeId column, float value) {
      if (column >= first_statistic_) return;
      sums[graph][column] =
          for_amounts || column < first_sum_ ? value : std::copysign(std::sqrt(std::abs(value)), value);
    });
  }
  return sums;
}

SparseMatrix GraphDescriptors::compute_subtree_counts(bool for_amounts) const {
  return make_rows(table_.rows(), subtree_count_, [&](Index graph, SparseMatrix& out) {
    double total = 0;
    table_.for_each(graph, [&](NodeId column, double value) {
      if (column == first_sum_) total = value * (kSubtreeDepth + 1);
      if (column >= first_subtree_ && column < first_subtree_ + subtree_count_)
        out.add(column - first_subtree_, for_amounts ? value : std::sqrt(value / total));
    });
  });
}

}  // namespace hiergraph
