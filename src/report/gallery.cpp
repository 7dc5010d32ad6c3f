#include "report/gallery.h"

#include <algorithm>
#include <map>
#include <set>

#include "dataset/collection.h"
#include "evaluation/metrics.h"

namespace hiergraph {
namespace {

constexpr Index kMinNodes = 8, kMaxGalleryNodes = 150, kPartNodes = 80;

// Breadth first.
std::vector<NodeId> around(const Graph& graph, NodeId start) {
  std::vector<NodeId> nodes{start};
  std::set<NodeId> seen{start};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const NodeId u : graph.indices_of(nodes[i])) {
      if (std::ssize(nodes) == kPartNodes) return nodes;
      if (seen.insert(u).second) nodes.push_back(u);
    }
  }
  return nodes;
}

std::vector<Exhibit> neighbourhoods(const Graph& graph, std::span<const NodeId> order) {
  constexpr std::size_t kCount = 4;
  std::vector<Exhibit> exhibits;
  std::vector<bool> covered(graph.rows());
  for (const NodeId start : order) {
    if (covered[start]) continue;
    std::vector<NodeId> nodes = around(graph, start);
    for (const NodeId v : nodes) covered[v] = true;
    if (std::ssize(nodes) >= kMinNodes) exhibits.push_back({0, std::move(nodes), graph.rows()});
    if (exhibits.size() == kCount) break;
  }
  return exhibits;
}

// Graphs that can be drawn whole come first.
std::vector<NodeId> sample_graphs(const ReportData& found, const SparseMatrix& members,
                                  std::vector<NodeId> graphs) {
  constexpr std::size_t kCount = 12;
  const bool by_label = found.graphs && !found.labels.empty();
  const auto misfit = [&](NodeId g) {
    return members.row_size(g) < kMinNodes || members.row_size(g) > kMaxGalleryNodes;
  };
  std::erase_if(graphs, [&](NodeId g) { return members.row_size(g) == 0; });
  std::map<std::pair<bool, NodeId>, Index> seen;
  std::vector<std::pair<bool, Index>> turns(members.rows());
  for (const NodeId g : graphs)
    turns[g] = {misfit(g), seen[{misfit(g), by_label ? class_of(found.targets.values, g) : kNone}]++};
  std::ranges::stable_sort(graphs, {}, [&](NodeId g) { return turns[g]; });
  graphs.resize(std::min(graphs.size(), kCount));
  if (by_label)
    std::ranges::stable_sort(graphs, {}, [&](NodeId g) { return class_of(found.targets.values, g); });
  return graphs;
}

}  // namespace

std::vector<Exhibit> choose_exhibits(const ReportData& found, std::span<const NodeId> order) {
  const Graph& graph = found.data.graph;
  if (!found.graphs && !found.data.is_collection() && graph.rows() > kMaxGalleryNodes)
    return neighbourhoods(graph, order);
  const SparseMatrix members = nodes_of_graphs(found.data);
  std::vector<Exhibit> exhibits;
  for (const NodeId g :
       sample_graphs(found, members,
                     found.graphs ? std::vector(order.begin(), order.end()) : sequence(members.rows()))) {
    const std::span<const NodeId> nodes = members.indices_of(g);
    const NodeId hub = std::ranges::max(nodes, {}, [&](NodeId v) { return graph.row_size(v); });
    exhibits.push_back(
        {g,
         std::ssize(nodes) > kMaxGalleryNodes ? around(graph, hub) : std::vector(nodes.begin(), nodes.end()),
         std::ssize(nodes)});
  }
  return exhibits;
}

}  // namespace hiergraph
