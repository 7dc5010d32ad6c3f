#include "clustering/clusterers.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr auto kClusterers = std::to_array<std::pair<HierarchyKind, Clusterer>>({
    {HierarchyKind::kLouvain, louvain},
    {HierarchyKind::kLeiden, leiden},
    {HierarchyKind::kGirvanNewman, girvan_newman},
    {HierarchyKind::kRandom, random_hierarchy},
});

}  // namespace

Clusterer find_clusterer(HierarchyKind kind) {
  const auto* found = std::ranges::find(kClusterers, kind, [](const auto& entry) { return entry.first; });
  return found == kClusterers.end() ? nullptr : found->second;
}

Hierarchy random_hierarchy(const Graph& graph, const ClusterSettings& settings) {
  Hierarchy hierarchy = louvain(graph, settings);
  Random random(settings.seed, "random hierarchy");
  for (Partition& level : hierarchy.levels) random.shuffle(level.group_of);
  return Hierarchy::from_memberships(hierarchy.memberships());
}

Hierarchy cluster_each(Clusterer clusterer, const Graph& graph, const Partition& graphs,
                       ClusterSettings settings) {
  if (graphs.count <= 1) return clusterer(graph, settings);
  const SparseMatrix members = members_of(graphs.group_of, graphs.count);
  const std::vector<NodeId> positions = positions_in_rows(members);

  Reporter* reporter = std::exchange(settings.reporter, nullptr);
  std::vector<std::vector<std::vector<NodeId>>> found(graphs.count);
  std::atomic<int> done = 0;
  parallel_for(graphs.count, [&](Index g) {
    ClusterSettings local = settings;
    Graph negative_edges;
    if (settings.negative_edges != nullptr) {
      negative_edges = subgraph(*settings.negative_edges, members.indices_of(g), positions);
      local.negative_edges = &negative_edges;
    }
    found[g] = clusterer(subgraph(graph, members.indices_of(g), positions), local).memberships();
    if (reporter != nullptr)
      reporter->progress("finding communities", ++done / static_cast<double>(graphs.count));
  });

  std::vector<std::vector<NodeId>> memberships;
  for (NodeId g = 0; g < graphs.count; ++g) {
    const auto first = static_cast<NodeId>(members.offsets[g]);  // a graph has no more groups than nodes
    for (std::size_t level = 0; level < found[g].size(); ++level) {
      if (level == memberships.size()) memberships.emplace_back(graph.rows(), kNone);
      for (const NodeId v : members.indices_of(g))
        memberships[level][v] = first + found[g][level][positions[v]];
    }
  }
  return Hierarchy::from_memberships(memberships);
}

}  // namespace hiergraph
