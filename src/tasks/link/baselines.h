#pragma once

#include <vector>

#include "tasks/link/pair_ranker.h"

// The rankings that a link model is compared with. The arguments of each function must outlive its result.
namespace hiergraph {

// Ranks the targets by `scores`, which has a value for each node, whatever the source.
PairRanker::Setup make_target_score_setup(const PairSpace& space, const Graph& graph,
                                          std::vector<float> scores);

// Ranks by the product of the two degrees, each plus one.
PairRanker::Setup make_degree_product_setup(const PairSpace& space, const Graph& graph);

// Ranks by the Adamic-Adar index or, with two sides, by the cosines between the target and the source's own
// targets (Sarwar et al., 2001).
PairRanker::Setup make_neighborhood_setup(const PairSpace& space, const Graph& graph);

}  // namespace hiergraph
