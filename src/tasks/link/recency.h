#pragma once

#include <array>
#include <vector>

#include "tasks/link/walks.h"

namespace hiergraph {

// How recent the edges of a graph are. The age of an edge is the fraction of the graph's edges that are
// later, so it depends neither on the unit of time nor on the clock.
struct Recency {
  // An edge counts exp(-age / scale).
  static constexpr std::array kScales{0.01, 0.04, 0.16};

  struct Activity {
    std::array<float, kScales.size()> degrees{};  // decayed at each scale
    float min_age = 1, max_age = 0;
  };

  // `graph` is a subgraph of that of `data`, whose edge rows give the times. An edge that `data` lacks is the
  // latest.
  Recency(const Dataset& data, const Graph& graph);

  std::vector<Activity> activities;  // of each node
  WalkGraph decayed;                 // the graph, with weights that fall with age
};

}  // namespace hiergraph
