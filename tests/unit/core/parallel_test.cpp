#include "core/parallel.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "core/cancellation.h"

namespace hiergraph::test {
namespace {

// One training may fail while another, beside it, goes on to save its weights.
TEST(Parallel, AnInnerLoopIsWholeThoughAnOuterTaskHasThrown) {
  constexpr Index kLoops = 2000, kEach = 8;
  std::atomic<bool> started = false, thrown = false;
  std::atomic<Index> done = 0;
  const auto task = [&](Index i) {
    if (i == 0) {
      while (!started) std::this_thread::yield();
      thrown = true;
      throw std::runtime_error("the disk is full");
    }
    started = true;
    while (!thrown) std::this_thread::yield();
    for (Index loop = 0; loop < kLoops; ++loop) parallel_for(kEach, [&](Index) { ++done; });
  };
  with_threads(2, [&] { EXPECT_THROW(parallel_for(2, task), std::runtime_error); });
  EXPECT_EQ(done, kLoops * kEach);
}

TEST(Parallel, NestedLoopsStopWhenTheJobIsCancelled) {
  for (const int threads : {1, 2}) {
    std::atomic<bool> cancelled = false;
    Reporter reporter({{}, {}, [&] { return cancelled.load(); }});
    const auto loop_forever = [&](Index /*task*/) {
      for (;;) parallel_for(8, [&](Index) { cancelled = true; });
    };
    with_threads(threads, [&] {
      const CancellationScope scope(&reporter);
      EXPECT_THROW(parallel_for(2, loop_forever), Interrupted);
    });
  }
}

}  // namespace
}  // namespace hiergraph::test
