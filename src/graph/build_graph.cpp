// Both ends of every listed edge are dealt into buckets of consecutive nodes. A bucket fits a core's cache,
// where a radix sort brings the repeats together.

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "core/memory.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "graph/graph.h"

namespace hiergraph {
namespace {

constexpr int kMaxDigitBits = 11;
constexpr Index kBucketEnds = 16'384, kMaxBuckets = 4096;
constexpr Index kBlockItems = 1 << 22;  // memory is given back after so many edges or ends

// One end of a listed edge.
struct End {
  NodeId node;
  std::uint32_t key;  // the neighbour, and a last bit for an incoming edge

  NodeId neighbour() const { return static_cast<NodeId>(key >> 1); }
  static float weight() { return 1; }
  static End of(NodeId node, std::uint32_t key, float /*weight*/) { return {node, key}; }
};

struct WeightedEnd : End {
  float value;

  float weight() const { return value; }
  static WeightedEnd of(NodeId node, std::uint32_t key, float weight) { return {{node, key}, weight}; }
};

// Stable, by the low `bits` of `key(item)`. It swaps the two spans after each pass.
template <class Item, class Key>
void radix_sort(std::span<Item>& items, std::span<Item>& spare, int bits, Key key) {
  const int passes = static_cast<int>(divide_up(bits, kMaxDigitBits));
  for (int pass = 0; pass < passes; ++pass) {
    const int low = bits * pass / passes;
    const std::uint32_t mask = (1U << (bits * (pass + 1) / passes - low)) - 1;
    std::array<std::uint32_t, 1 << kMaxDigitBits> starts{};
    for (const Item& item : items) ++starts[key(item) >> low & mask];
    std::exclusive_scan(starts.begin(), starts.begin() + mask + 1, starts.begin(), 0U);
    for (const Item& item : items) spare[starts[key(item) >> low & mask]++] = item;
    std::swap(items, spare);
  }
}

template <class Item>
class GraphBuilder {
 public:
  GraphBuilder(Index nodes, const EdgeList& edges, const Merging& merging, bool spends_edges)
      : edges_(edges),
        merging_(merging),
        spends_edges_(spends_edges && edges.size() > 4 * kBlockItems),
        node_bits_(std::bit_width(static_cast<std::uint64_t>(nodes))),
        shift_(node_bits_),
        graph_{.columns = nodes} {
    while (shift_ > 0 && (nodes >> shift_) < std::min(kMaxBuckets / 2, edges.size() / kBucketEnds)) --shift_;
    graph_.offsets.resize(nodes + 1);
    starts_.resize((nodes >> shift_) + 2);
  }

  Graph run(MergeCounts* counts) {
    const auto ends = deal();
    const Index buckets = std::ssize(starts_) - 1;
    std::vector<Index> too_light(buckets);
    std::vector<std::vector<Item>> spares(thread_count());
    parallel_for(buckets, [&](Index b) {
      too_light[b] =
          merge_bucket({ends.get() + starts_[b], ends.get() + starts_[b + 1]}, spares[thread_index()]);
    });
    std::partial_sum(graph_.offsets.begin(), graph_.offsets.end(), graph_.offsets.begin());
    const Index entries = graph_.offsets.back();
    collect(ends.get());
    if (counts != nullptr) {
      const Index each = merging_.directed ? 1 : 2, proper = starts_.back() / each;
      const Index light = std::accumulate(too_light.begin(), too_light.end(), Index{0}) / each;
      *counts = {edges_.size() - proper, proper - entries / each - light, light};
    }
    return std::move(graph_);
  }

 private:
  template <class Visit>
  void for_each_end(Index begin, Index end, Visit visit) const {
    for (Index e = begin; e < end; ++e) {
      const NodeId source = edges_.sources[e], target = edges_.targets[e];
      if (source == target) continue;
      const float weight = edges_.weights.empty() ? 1 : std::abs(edges_.weights[e]);  // not -0
      visit(Item::of(source, 2U * target, weight));
      if (!merging_.directed) visit(Item::of(target, 2U * source + 1, weight));
    }
  }

  auto deal() {
    const Index shares = std::clamp<Index>(edges_.size() / 100'000, 1, thread_count()),
                buckets = std::ssize(starts_) - 1;
    const auto start_of = [&](Index share) { return edges_.size() * share / shares; };
    std::vector<std::vector<Index>> next(shares, std::vector<Index>(buckets));
    parallel_for(shares, [&](Index share) {
      for_each_end(start_of(share), start_of(share + 1),
                   [own = next[share].data(), shift = shift_](const Item& end) { ++own[end.node >> shift]; });
    });
    Index total = 0;
    for (Index b = 0; b < buckets; ++b) {
      for (std::vector<Index>& own : next) total += std::exchange(own[b], total);
      starts_[b + 1] = total;
    }
    auto ends = std::make_unique_for_overwrite<Item[]>(total);  // NOLINT(modernize-avoid-c-arrays)
    // Huge pages would all be touched at once, before any of the list has gone.
    if (!spends_edges_) prefer_huge_pages(ends.get(), total * sizeof(Item));
    parallel_for(shares, [&](Index share) {
      for (Index first = start_of(share); first < start_of(share + 1); first += kBlockItems) {
        const Index count = std::min(kBlockItems, start_of(share + 1) - first);
        for_each_end(first, first + count,
                     [to = ends.get(), own = next[share].data(), shift = shift_](const Item& end) {
                       to[own[end.node >> shift]++] = end;
                     });
        if (!spends_edges_) continue;
        discard_pages(&edges_.sources[first], count);
        discard_pages(&edges_.targets[first], count);
        if (!edges_.weights.empty()) discard_pages(&edges_.weights[first], count);
      }
    });
    return ends;
  }

  // Moves the merged edges into the graph, which grows as the buckets are given back.
  void collect(const Item* ends) {
    const auto first_entry = [&](Index b) { return graph_.offsets[std::min(b << shift_, graph_.columns)]; };
    reserve_large(graph_.indices, graph_.offsets.back());
    reserve_large(graph_.values, graph_.offsets.back());
    for (Index first = 0, last = 0, buckets = std::ssize(starts_) - 1; first < buckets; first = last) {
      while (last < buckets && starts_[last] - starts_[first] < kBlockItems) ++last;
      parallel_for(2, [&](Index i) {
        i == 0 ? graph_.indices.resize(first_entry(last)) : graph_.values.resize(first_entry(last));
      });
      parallel_for(last - first, [&](Index i) {
        const Item* merged = ends + starts_[first + i];
        for (Index e = first_entry(first + i), end = first_entry(first + i + 1); e < end; ++e, ++merged) {
          graph_.indices[e] = merged->neighbour();
          graph_.values[e] = std::bit_cast<float>(merged->node);
        }
      });
      if (last < buckets) discard_pages(ends + starts_[first], starts_[last] - starts_[first]);
    }
  }

  // The sum goes from light to heavy, so that it does not depend on the order of rows.
  float weight_of(std::span<Item> repeats) const {
    if (repeats.size() == 1) return merging_.merge == Merge::kCount ? 1 : repeats[0].weight();
    if (repeats.size() > 2) std::ranges::sort(repeats, {}, [](const Item& end) { return end.weight(); });
    std::array<double, 2> totals{};
    for (const Item& end : repeats) {
      double& total = totals[end.key & 1];
      total = merging_.merge == Merge::kMax ? std::max<double>(total, end.weight())
                                            : total + (merging_.merge == Merge::kSum ? end.weight() : 1);
    }
    return static_cast<float>(std::min<double>(std::max(totals[0], totals[1]), FLT_MAX));
  }

  // Leaves the merged edges at the front, with their weights in place of `node`. Returns how many were too
  // light.
  Index merge_bucket(std::span<Item> bucket, std::vector<Item>& memory) {
    if (memory.size() < bucket.size()) memory.resize(bucket.size());
    std::span<Item> sorted = bucket, spare(memory.data(), bucket.size());
    radix_sort(sorted, spare, node_bits_, [](const Item& end) { return end.key >> 1; });
    radix_sort(sorted, spare, shift_, [](const Item& end) { return static_cast<std::uint32_t>(end.node); });
    Index kept = 0, too_light = 0;
    for (auto it = sorted.begin(); it != sorted.end();) {
      const End first = *it;
      const auto begin = it;
      while (++it != sorted.end() && it->node == first.node && it->neighbour() == first.neighbour()) {
      }
      const float weight = weight_of({begin, it});
      if (weight < static_cast<float>(merging_.min_weight)) {
        ++too_light;
        continue;
      }
      ++graph_.offsets[first.node + 1];
      bucket[kept++] = Item::of(std::bit_cast<NodeId>(weight), first.key, weight);
    }
    return too_light;
  }

  const EdgeList& edges_;
  Merging merging_;
  bool spends_edges_;
  int node_bits_, shift_;  // a node's bucket is its number shifted right
  std::vector<Index> starts_;
  Graph graph_;
};

Graph build(Index nodes, const EdgeList& edges, const Merging& merging, bool spends_edges,
            MergeCounts* counts) {
  return edges.weights.empty() ? GraphBuilder<End>(nodes, edges, merging, spends_edges).run(counts)
                               : GraphBuilder<WeightedEnd>(nodes, edges, merging, spends_edges).run(counts);
}

}  // namespace

Graph build_graph(Index nodes, const EdgeList& edges, const Merging& merging, MergeCounts* counts) {
  return build(nodes, edges, merging, false, counts);
}

Graph build_graph(Index nodes, EdgeList&& edges, const Merging& merging, MergeCounts* counts) {
  const EdgeList own = std::move(edges);
  return build(nodes, own, merging, true, counts);
}

}  // namespace hiergraph
