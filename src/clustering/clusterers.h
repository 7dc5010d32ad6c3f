#pragma once

#include <cstdint>

#include "clustering/hierarchy.h"
#include "core/reporter.h"

namespace hiergraph {

struct ClusterSettings {
  std::uint64_t seed = 0;
  double resolution = 1;
  Reporter* reporter = nullptr;  // for the slow ones; may be null
  // The magnitudes of the negative edges, which Louvain and Leiden keep between the groups; may be null.
  const Graph* negative_edges = nullptr;
};

using Clusterer = Hierarchy (*)(const Graph&, const ClusterSettings&);

// Blondel et al. (2008): a level for each pass.
Hierarchy louvain(const Graph& graph, const ClusterSettings& settings);

// Traag et al. (2019): every group is connected.
Hierarchy leiden(const Graph& graph, const ClusterSettings& settings);

// Girvan and Newman (2002), with its tree cut at Louvain's level sizes.
Hierarchy girvan_newman(const Graph& graph, const ClusterSettings& settings);

// Louvain's group sizes, with the members shuffled.
Hierarchy random_hierarchy(const Graph& graph, const ClusterSettings& settings);

// Returns nullptr if no algorithm makes a hierarchy of this kind from the graph alone.
Clusterer find_clusterer(HierarchyKind kind);

// Clusters each of a collection's `graphs` alone, so that its result does not depend on the others.
Hierarchy cluster_each(Clusterer clusterer, const Graph& graph, const Partition& graphs,
                       ClusterSettings settings);

}  // namespace hiergraph
