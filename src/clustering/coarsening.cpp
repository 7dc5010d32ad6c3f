#include "clustering/coarsening.h"

#include <algorithm>
#include <utility>

#include "clustering/local_moves.h"
#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr int kHalvingsPerLevel = 2;
constexpr NodeId kMaxMergedNodes = 4;  // in one halving
constexpr NodeId kMinCoarsenedNodes = 8;
constexpr double kScoreNoise = 0.5;  // the largest relative perturbation of an edge's score

struct MergeProposal {
  float score = 0;
  NodeId node = kNone, neighbor = kNone;
};

// Returns each node's best edge, in order of descending score. `key` perturbs the scores.
std::vector<MergeProposal> propose_merges(const Graph& graph, std::span<const double> volumes,
                                          std::uint64_t key) {
  std::vector<MergeProposal> proposals(graph.rows());
  parallel_ranges(graph.rows(), 2048, [&](Index begin, Index end) {
    for (auto v = static_cast<NodeId>(begin); v < end; ++v) {
      proposals[v].node = v;
      graph.for_each(v, [&](NodeId u, float weight) {
        if (weight <= 0) return;
        const std::uint64_t edge = (std::uint64_t{1} << 32) * std::min(u, v) + std::max(u, v);
        const double noise = 1 + kScoreNoise * static_cast<double>(scramble(key + edge) >> 40) * 0x1p-24;
        const auto score = static_cast<float>(noise * (weight / volumes[v] + weight / volumes[u]));
        if (score > proposals[v].score) proposals[v] = {score, v, u};
      });
    }
  });
  std::ranges::stable_sort(proposals, std::greater(), &MergeProposal::score);
  return proposals;
}

// Accepts proposals until the nodes with edges form half as many groups, and pairs the nodes of zero volume.
Partition accept_merges(std::span<const MergeProposal> proposals, std::span<const double> volumes) {
  const auto node_count = static_cast<NodeId>(proposals.size());
  std::vector<NodeId> parents = sequence(node_count), sizes(node_count, 1);
  const auto find_root = [&](NodeId v) {
    while (parents[v] != v) v = parents[v];
    return v;
  };
  Index remaining_merges =
      (node_count - std::ranges::count(proposals, kNone, &MergeProposal::neighbor) + 1) / 2;
  const auto try_merge = [&](NodeId v, NodeId u) {
    if (u == kNone) return false;
    const NodeId from = find_root(v), to = find_root(u);
    if (from == to) return true;
    if (sizes[from] + sizes[to] > kMaxMergedNodes) return false;
    parents[from] = to;
    sizes[to] += sizes[from];
    --remaining_merges;
    return true;
  };
  std::vector<NodeId> rejected(node_count, kNone);  // the last node that each neighbor had no capacity for
  NodeId unpaired = kNone;
  for (const auto& [score, v, neighbor] : proposals) {
    if (volumes[v] == 0) {
      unpaired = try_merge(v, unpaired) ? kNone : v;
    } else if (neighbor != kNone && remaining_merges > 0 && !try_merge(v, neighbor) &&
               !try_merge(v, rejected[neighbor])) {
      rejected[neighbor] = v;
    }
  }
  for (NodeId v = 0; v < node_count; ++v) parents[v] = find_root(v);
  return compact(std::move(parents), node_count);
}

}  // namespace

Hierarchy coarsen_graph(const Graph& graph, const ClusterSettings& settings) {
  Random random(settings.seed, "coarsening");
  ModularityProblem problem(graph, 1);
  Hierarchy hierarchy;
  Graph coarse;
  while (hierarchy.depth() < kMaxLevels && problem.graph->rows() >= kMinCoarsenedNodes &&
         std::ranges::any_of(problem.graph->values, [](float weight) { return weight > 0; })) {
    // A component joins others only after it has been a group of its own, which multigrid requires.
    for (NodeId v = 0; v < problem.graph->rows(); ++v) {
      if (problem.graph->row_size(v) == 0) problem.volumes[v] = 0;
    }
    Partition level{sequence(problem.graph->rows())};
    for (int halving = 0; halving < kHalvingsPerLevel; ++halving) {
      const Partition groups =
          accept_merges(propose_merges(*problem.graph, problem.volumes, random.next()), problem.volumes);
      coarse = contract(*problem.graph, groups);
      problem.coarsen(groups, coarse);
      level = {select(groups.group_of, level.group_of), groups.count};
    }
    hierarchy.levels.push_back(std::move(level));
  }
  return hierarchy;
}

}  // namespace hiergraph
