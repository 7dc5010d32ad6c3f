#include "models/edge_sketch.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.h"

namespace hiergraph {
namespace {

constexpr Index kWordBits = 64, kEdgesPerBit = 2, kMaxWords = 64, kMaxSampledEdges = 1 << 16;

// Calls `visit(hash)` for each edge whose hash is at most `max_hash`, unless `stored_of` marks an end as new.
template <class Visit>
void for_each_edge_hash(const Dataset& data, std::span<const NodeId> stored_of, std::uint64_t max_hash,
                        Visit visit) {
  std::vector<std::uint64_t> node_hashes(data.node_count());
  for (NodeId v = 0; v < data.node_count(); ++v)
    node_hashes[v] = derive_key(0, data.has_scoped_ids() ? data.make_key(v) : data.id(v));
  for (NodeId v = 0; v < data.node_count(); ++v) {
    for (const NodeId u : data.graph.indices_of(v)) {
      if (u > v) break;
      const std::uint64_t hash = scramble(node_hashes[v] + node_hashes[u]);
      if (hash <= max_hash && (stored_of.empty() || (stored_of[v] != kNone && stored_of[u] != kNone)))
        visit(hash);
    }
  }
}

// Each edge adds a random magnitude, with a random sign, to the 64 projections of one word.
std::vector<std::int64_t> project_edges(const Dataset& data, std::span<const NodeId> stored_of,
                                        Index word_count, Index sketched_edge_count) {
  std::vector<std::int64_t> projections(word_count * kWordBits);
  const std::uint64_t max_hash = UINT64_MAX / std::max<Index>(1, sketched_edge_count / kMaxSampledEdges);
  for_each_edge_hash(data, stored_of, max_hash, [&](std::uint64_t hash) {
    const std::uint64_t signs = derive_key(hash, 0);
    const auto magnitude = static_cast<std::int64_t>(0x10000 + derive_key(hash, 1) % 0x4000);  // avoids ties
    std::int64_t* word = &projections[derive_key(hash, 2) % word_count * kWordBits];
    for (Index bit = 0; bit < kWordBits; ++bit) word[bit] += (signs >> bit & 1) != 0 ? magnitude : -magnitude;
  });
  return projections;
}

std::vector<std::uint64_t> pack_signs(std::span<const std::int64_t> projections) {
  std::vector<std::uint64_t> words(projections.size() / kWordBits);
  for (std::size_t i = 0; i < projections.size(); ++i)
    words[i / kWordBits] |= static_cast<std::uint64_t>(projections[i] > 0) << i % kWordBits;
  return words;
}

}  // namespace

EdgeSketch EdgeSketch::compute(const Dataset& data) {
  const Index count = hiergraph::edge_count(data.graph);
  if (count == 0) return {};
  const Index word_count = std::clamp<Index>(count / kEdgesPerBit / kWordBits, 1, kMaxWords);
  return {count, pack_signs(project_edges(data, {}, word_count, count))};
}

double EdgeSketch::estimate_overlap(const Dataset& data, std::span<const NodeId> stored_of,
                                    Index known_edge_count, bool has_same_nodes) const {
  if (!min_hashes.empty()) {
    double found_count = 0;
    for_each_edge_hash(data, {}, min_hashes.back(), [&](std::uint64_t hash) {
      found_count += std::ranges::binary_search(min_hashes, hash) ? 1 : 0;
    });
    return found_count / static_cast<double>(min_hashes.size());
  }
  const std::vector<std::int64_t> projections = project_edges(data, stored_of, std::ssize(signs), edge_count);
  if (pack_signs(projections) == signs) return 1;
  double agreement = 0, squared_norm = 0;
  for (std::size_t i = 0; i < projections.size(); ++i) {
    const auto value = static_cast<double>(projections[i]);
    agreement += (signs[i / kWordBits] >> i % kWordBits & 1) != 0 ? value : -value;
    squared_norm += value * value;
  }
  // For an unrelated graph this is standard normal. In general its mean is proportional to the cosine between
  // the two edge sets.
  constexpr double kMinZScore = 3.5, kMinDecisiveZScore = 6;
  const double z_score = agreement / std::sqrt(std::max(squared_norm, 1.0));
  const double z_score_if_contained =
      std::sqrt(2 / std::numbers::pi * static_cast<double>(projections.size() * edge_count) /
                static_cast<double>(std::max<Index>(known_edge_count, 1)));
  // Many added edges drown the sketched ones. Other evidence then decides, unless the sketch contradicts it.
  constexpr double kAlmostAll = 0.99;
  if (z_score_if_contained < kMinDecisiveZScore && has_same_nodes &&
      z_score > z_score_if_contained - kMinZScore)
    return kAlmostAll;
  return z_score < std::min(kMinZScore, std::max(2.5, z_score_if_contained / 2))
             ? 0
             : std::min(kAlmostAll, z_score / z_score_if_contained);
}

}  // namespace hiergraph
