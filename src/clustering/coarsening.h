#pragma once

#include "clustering/clusterers.h"

namespace hiergraph {

// A Clusterer whose levels each have about a quarter of the groups of the level below, and at most 16 members
// in a group. It contracts the heaviest edges first, relative to the volumes of their endpoints. As in
// KaMinPar (Gottesbüren et al., 2021), the leaves of a hub are grouped with each other, and so are nodes
// without edges. `settings.resolution` is not used.
Hierarchy coarsen_graph(const Graph& graph, const ClusterSettings& settings);

}  // namespace hiergraph
