#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/parallel.h"
#include "dataset/pair_space.h"

namespace hiergraph {

// Calls `task(worker, i)` for each i below `count`, with one `make()` for each thread that takes part.
template <class Make, class Task>
void for_each_with_worker(Index count, const Make& make, const Task& task) {
  std::vector<std::unique_ptr<decltype(make())>> workers(thread_count());
  parallel_ranges(count, std::clamp<Index>(count / 64, 1, 256), [&](Index begin, Index end) {
    auto& worker = workers[thread_index()];
    if (!worker)
      worker.reset(new decltype(make())(make()));  // NOLINT(modernize-make-unique): it need not be movable
    for (Index i = begin; i < end; ++i) task(*worker, i);
  });
}

// Leaves the `count` items with the highest scores, in order; of equals, the lower item comes first.
template <class Item>
void keep_largest(std::vector<std::pair<float, Item>>& scored, Index count) {
  const auto before = [](const auto& a, const auto& b) {
    return a.first > b.first || (a.first == b.first && a.second < b.second);
  };
  if (count < std::ssize(scored)) {
    std::nth_element(scored.begin(), scored.begin() + count, scored.end(), before);
    scored.resize(count);
  }
  std::ranges::sort(scored, before);
}

float dot(std::span<const float> a, std::span<const float> b);

}  // namespace hiergraph
