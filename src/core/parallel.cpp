#include "core/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>
#include <optional>

#include "core/cancellation.h"
#include "hiergraph/ranks.h"

namespace hiergraph {

namespace {

// A forked child has none of its parent's workers, and perhaps their locks, so it keeps away from the
// scheduler.
bool is_forked() {
  static std::atomic<bool> forked = false;
  [[maybe_unused]] static const int kWatching = pthread_atfork(nullptr, nullptr, [] { forked = true; });
  return forked.load(std::memory_order_relaxed);
}

}  // namespace

void with_threads(int threads, const std::function<void()>& job) {
  if (is_forked()) return job();
  const int cores = tbb::info::default_concurrency();
  std::optional<tbb::global_control> more_than_cores;
  if (threads > cores) more_than_cores.emplace(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads > 0 ? threads : limit_to_cpu_quota(cores)).execute(job);
}

int thread_count() { return is_forked() ? 1 : tbb::this_task_arena::max_concurrency(); }

int thread_index() { return is_forked() ? 0 : std::max(0, tbb::this_task_arena::current_thread_index()); }

void parallel_for(Index count, TaskRef task, Schedule schedule) {
  Reporter* const reporter = CancellationScope::get_current_reporter();
  const auto run_task = [&](Index i) {
    const CancellationScope scope(reporter);
    if (reporter != nullptr) reporter->poll_cancellation();
    task(i);
  };
  if (count <= 1 || thread_count() == 1) {
    for (Index i = 0; i < count; ++i) run_task(i);
    return;
  }
  // Isolated, or a thread that waits for an inner loop could start a whole task of an outer one.
  tbb::this_task_arena::isolate([&] {
    // Or an exception in an outer loop would cancel this one, which would return with its work undone.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    if (schedule == Schedule::kPinned) {
      tbb::parallel_for(Index{0}, count, run_task, tbb::static_partitioner(), context);
    } else {
      tbb::parallel_for(Index{0}, count, run_task, tbb::simple_partitioner(), context);
    }
  });
}

}  // namespace hiergraph
