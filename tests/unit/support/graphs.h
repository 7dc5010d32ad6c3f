#pragma once

#include "graph/graph.h"

namespace hiergraph::test {

// Returns a square lattice, whose node v is in row v / side and column v % side.
inline Graph make_grid(NodeId side) {
  EdgeList edges;
  for (NodeId v = 0; v < side * side; ++v) {
    if (v % side > 0) edges.add(v, v - 1);
    if (v >= side) edges.add(v, v - side);
  }
  return build_graph(side * side, edges);
}

}  // namespace hiergraph::test
