#pragma once

#include <cstdint>

#include "models/paths/path_steps.h"

namespace hiergraph {

// The size of a step is its entries plus this many for each of its ends, whose coefficients cost as much.
inline constexpr Index kEntriesPerEnd = 8;

struct PathSearchConfig {
  Index max_size = 0;           // of all steps together
  bool uses_indicators = true;  // otherwise, a path that ends at nodes gets a variance of 0
  std::uint64_t seed = 0;
};

// Selects a bounded number of paths from the nodes of `targets` by a best-first search. A path ranks higher
// if it is short, if many nodes have it, and if nodes with similar ends have similar targets. Extending a
// path by all relations takes one pass over the edges at its ends. The variances give the paths about equal
// influence.
std::vector<Path> search_paths(PathSteps& steps, const NodeValues& targets, const PathSearchConfig& config);

}  // namespace hiergraph
