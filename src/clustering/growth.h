#pragma once

#include <span>
#include <vector>

#include "clustering/hierarchy.h"

// A graph that has grown: `stored_of` gives each node's number in the stored graph, or kNone for a new node.
namespace hiergraph {

// Known nodes keep their groups. A new node joins the finest group that it has most weight to; new nodes
// with no path to a known one form one group for each of their components.
Hierarchy extend_hierarchy(const Hierarchy& stored, const Graph& graph, std::span<const NodeId> stored_of);

// Nodes x stored nodes: a known node is itself, and a new one is the weighted mean of those of its neighbours
// that are nearer to the known nodes. The row of a node with no path to them is empty.
SparseMatrix stored_mixture(const Graph& graph, std::span<const NodeId> stored_of, Index stored_count);

}  // namespace hiergraph
