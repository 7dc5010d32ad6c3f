#include "autograd/memory_plan.h"

#include <algorithm>

#include "core/sparse.h"

namespace hiergraph::nn {

MemoryPlan plan_memory(const std::vector<Lifetime>& blocks) {
  std::vector<NodeId> by_size = sequence(std::ssize(blocks));
  std::ranges::stable_sort(by_size, std::greater(), [&](NodeId i) { return blocks[i].size; });

  MemoryPlan plan{.offsets = std::vector<Index>(blocks.size())};
  std::vector<NodeId> placed;  // by offset
  for (const NodeId i : by_size) {
    const Lifetime& block = blocks[i];
    if (block.size == 0) continue;
    Index offset = 0;
    for (const NodeId other : placed) {
      if (blocks[other].last < block.first || block.last < blocks[other].first) continue;
      if (offset + block.size <= plan.offsets[other]) break;
      offset = std::max(offset, plan.offsets[other] + blocks[other].size);
    }
    plan.offsets[i] = offset;
    plan.size = std::max(plan.size, offset + block.size);
    placed.insert(std::ranges::upper_bound(placed, offset, {}, [&](NodeId j) { return plan.offsets[j]; }), i);
  }
  return plan;
}

}  // namespace hiergraph::nn
