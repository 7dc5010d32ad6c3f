#pragma once

#include "models/graphs/attributed_graphs.h"

namespace hiergraph {

// One coarse level of all graphs. Each graph has at least one group in it.
struct CoarseLevel {
  SparseMatrix children;          // groups x the nodes or groups of the level below
  Graph graph;                    // an edge's weight is the number of edges that it merges
  SparseMatrix members;           // graphs x groups
  std::vector<NodeId> positions;  // of each group in its graph
};

// Returns `level_count` levels, from fine to coarse. At each, every node joins its closest neighbor, as in a
// step of Borůvka's algorithm (Bateni et al., 2017). Colours break ties, and neighbors that remain tied are
// all joined. The groups therefore depend neither on the numbering of the nodes nor on other graphs, and a
// substructure is grouped in the same way wherever it occurs.
std::vector<CoarseLevel> coarsen_graphs(const AttributedGraphs& input, int level_count);

}  // namespace hiergraph
