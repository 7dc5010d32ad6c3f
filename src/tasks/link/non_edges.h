#pragma once

#include <vector>

#include "tasks/link/edge_split.h"

namespace hiergraph {

// Gives each of `parts` that has no non-edges one for each of its edges, or fewer in a dense graph. They are
// distinct, and `taken` lacks them. If the edges of `data` have sources, because it is bipartite or has
// times, a non-edge has the source of its edge. Otherwise it is drawn uniformly. Throws InputError if a part
// gets none.
void add_non_edges(std::vector<EdgePart*> parts, const Dataset& data, const Graph& taken, Random& random);

}  // namespace hiergraph
