#include "tasks/link/directions.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "evaluation/metrics.h"
#include "models/linear_probe.h"

namespace hiergraph {
namespace {

constexpr Index kMaxExamples = 20'000;
constexpr Index kFeatures = 21;
constexpr float kMissingShare = 0.1F;  // of the edges, as the decoder's scores assume

TargetCoding three_ways() { return {TargetKind::kClass, {"forward", "backward", "both"}, false, {}}; }

}  // namespace

Directions::Directions(const SparseMatrix& arcs, const Graph& graph)
    : graph_(graph), counts_(graph.rows(), kWays) {
  ways_.reserve(graph.entries());
  for (NodeId v = 0; v < graph.rows(); ++v) {
    for (const NodeId u : graph.indices_of(v)) ++counts_[v][ways_.emplace_back(way_of(arcs, {v, u}))];
  }
}

Directions::Way Directions::way_of(const SparseMatrix& arcs, Pair pair) {
  if (!has_edge(arcs, pair.source, pair.target)) return kBackward;
  return has_edge(arcs, pair.target, pair.source) ? kBoth : kForward;
}

Matrix Directions::describe(std::span<const Pair> pairs) const {
  Matrix features(std::ssize(pairs), kFeatures);
  parallel_ranges(features.rows(), 1024, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const auto [a, b] = pairs[i];
      float* out = features[i];
      for (const auto& [v, u] : {std::pair(a, b), {b, a}}) {
        const Index own = find_edge(graph_, v, u);
        for (int way = 0; way < kWays; ++way) {
          const float count = counts_[v][way] - (own >= 0 && ways_[own] == way ? 1.0F : 0.0F);
          *out++ = std::log1p(count);
          *out++ = count / static_cast<float>(graph_.row_size(v) + (own >= 0 ? 0 : 1));
        }
      }
      const bool from_a = graph_.row_size(a) <= graph_.row_size(b);
      for (Index e = graph_.offsets[from_a ? a : b]; e < graph_.offsets[(from_a ? a : b) + 1]; ++e) {
        const Index other = find_edge(graph_, from_a ? b : a, graph_.indices[e]);
        if (other >= 0) ++out[kWays * ways_[from_a ? e : other] + ways_[from_a ? other : e]];
      }
      for (float& count : std::span(out, kWays * kWays)) count = std::log1p(count);
    }
  });
  return features;
}

nn::Weights Directions::fit(std::uint64_t seed) const {
  std::vector<Pair> pairs;
  std::vector<NodeId> ways;
  Random random(seed, "directions");
  for (NodeId v = 0; v < graph_.rows(); ++v) {
    for (Index e = graph_.offsets[v]; e < graph_.offsets[v + 1]; ++e) {
      if (random.uniform() * static_cast<double>(graph_.entries()) >= kMaxExamples) continue;
      pairs.push_back({v, graph_.indices[e]});
      ways.push_back(ways_[e]);
    }
  }
  const Matrix features = describe(pairs);
  return fit_probe({&features, nullptr, true}, three_ways(), selection(ways, kWays),
                   sequence(features.rows()), seed)
      .weights;
}

Matrix Directions::probabilities(const nn::Weights& weights, std::span<const Pair> pairs) const {
  const Matrix features = describe(pairs);
  return to_predictions(three_ways(), apply_probe(weights, {&features}, kWays).view(), {});
}

double Directions::accuracy(const nn::Weights& weights, std::span<const Pair> edges,
                            const SparseMatrix& true_arcs) const {
  const Matrix p = probabilities(weights, edges);
  double right = 0, known = 0;
  for (Index i = 0; i < p.rows(); ++i) {
    if (!has_edge(true_arcs, edges[i].source, edges[i].target) &&
        !has_edge(true_arcs, edges[i].target, edges[i].source))
      continue;
    ++known;
    right += largest_column(p.row(i)) == way_of(true_arcs, edges[i]) ? 1 : 0;
  }
  return known > 0 ? right / known : NAN;
}

void Directions::adjust(const nn::Weights& weights, std::span<std::pair<float, Pair>> recommendations) const {
  std::vector<Pair> pairs(recommendations.size());
  std::ranges::transform(recommendations, pairs.begin(),
                         [](const auto& recommendation) { return recommendation.second; });
  const Matrix p = probabilities(weights, pairs);
  const auto log = [](float value) { return std::log(std::max(value, 1e-30F)); };
  for (Index i = 0; i < p.rows(); ++i) {
    float& logit = recommendations[i].first;
    const Index e = find_edge(graph_, pairs[i].source, pairs[i].target);
    logit = e >= 0 && ways_[e] == kBackward
                ? log(kMissingShare * p[i][kBoth]) - log(p[i][kBackward])
                : log(1 - p[i][kBackward]) - log(std::exp(-std::max(logit, -60.0F)) + p[i][kBackward]);
  }
}

std::vector<NodeId> Directions::unanswered(NodeId source) const {
  std::vector<NodeId> nodes;
  for (Index e = graph_.offsets[source]; e < graph_.offsets[source + 1]; ++e) {
    if (ways_[e] == kBackward) nodes.push_back(graph_.indices[e]);
  }
  return nodes;
}

}  // namespace hiergraph
