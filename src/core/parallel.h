#pragma once

#include <algorithm>
#include <functional>

#include "core/types.h"

namespace hiergraph {

// Runs `job` on at most `threads` threads; 0 means every core that the process may use, up to its CPU quota.
void with_threads(int threads, const std::function<void()>& job);

int thread_count();

// Of the calling thread, below `thread_count()`.
int thread_index();

// A callable that is borrowed, since std::function may allocate.
class TaskRef {
 public:
  template <class Task>
  TaskRef(const Task& task)  // NOLINT(google-explicit-constructor)
      : task_(&task), call_([](const void* erased, Index i) { (*static_cast<const Task*>(erased))(i); }) {}

  void operator()(Index i) const { call_(task_, i); }

 private:
  const void* task_;
  void (*call_)(const void*, Index);
};

enum class Schedule {
  kBalanced,  // idle threads take the remaining tasks
  kPinned,    // a thread gets the same tasks every time, so that short loops find their rows in its cache
};

// Calls `task(i)` for each i below `count`. Results must not depend on which thread runs a task, or when.
// Throws Interrupted if the job of the calling thread's CancellationScope is cancelled.
void parallel_for(Index count, TaskRef task, Schedule schedule = Schedule::kBalanced);

// Calls `body(begin, end)` on consecutive ranges of `size` items.
template <class Body>
void parallel_ranges(Index count, Index size, const Body& body) {
  parallel_for(divide_up(count, size), [&](Index i) { body(i * size, std::min(count, (i + 1) * size)); });
}

}  // namespace hiergraph
