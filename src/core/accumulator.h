#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "core/types.h"

namespace hiergraph {

// Sums of non-negative values by key, with a cost for each key that is touched and none for the others.
class alignas(64) Accumulator {
 public:
  explicit Accumulator(Index keys = 0) : sums_(keys, kUntouched), touched_(keys + 1) {}

  Index capacity() const { return std::ssize(sums_); }

  void add(NodeId key, float value) {
    // Without a branch: whether a key is new is a coin toss.
    const float sum = sums_[key];
    touched_[count_] = key;
    count_ += static_cast<Index>(std::signbit(sum));
    sums_[key] = std::abs(sum + value);
  }

  float operator[](NodeId key) const { return std::abs(sums_[key]); }

  // In the order in which they were first touched.
  std::span<const NodeId> keys() const { return std::span(touched_).first(count_); }

  // Calls `visit(key, sum)` on each touched key, and starts afresh.
  template <class Visit>
  void drain(Visit visit) {
    for (const NodeId key : keys()) {
      visit(key, sums_[key]);
      sums_[key] = kUntouched;
    }
    count_ = 0;
  }

  void clear() {
    drain([](NodeId, float) {});
  }

 private:
  static constexpr float kUntouched = -0.0F;  // adds like 0, and no sum has its sign

  std::vector<float> sums_;
  std::vector<NodeId> touched_;
  Index count_ = 0;
};

// One for each thread that asks. A task must not start a parallel loop while it uses its own.
class ThreadAccumulators {
 public:
  explicit ThreadAccumulators(Index keys) : keys_(keys), accumulators_(thread_count()) {}

  Accumulator& local() {
    Accumulator& own = accumulators_[thread_index()];
    if (own.capacity() < keys_) own = Accumulator(keys_);
    return own;
  }

 private:
  Index keys_;
  std::vector<Accumulator> accumulators_;
};

}  // namespace hiergraph
