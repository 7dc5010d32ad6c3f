#pragma once

#include <limits>
#include <vector>

#include "core/types.h"

namespace hiergraph::nn {

// A block of memory that is in use from step `first` to step `last`.
struct Lifetime {
  Index size = 0;
  Index first = std::numeric_limits<Index>::max();
  Index last = -1;
};

struct MemoryPlan {
  std::vector<Index> offsets;
  Index size = 0;
};

// Places blocks so that no two overlap in both time and memory: the largest first, each in the lowest gap.
MemoryPlan plan_memory(const std::vector<Lifetime>& blocks);

}  // namespace hiergraph::nn
