#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "hiergraph/monitor.h"

namespace hiergraph::python {

// Runs `job` on a thread of its own, without the GIL. The calling thread passes what the job reports to the
// `notice` and `progress` methods of `listener`. If they or a signal handler raise, it cancels the job and
// rethrows without waiting for the job to reach a cancellation point. `job` may therefore
// outlive the call: it must own its arguments, and hold no Python object.
void run_watched(nanobind::handle listener, std::function<void(const Monitor&)> job);

// Runs `job` on the calling thread, without the GIL, and then passes its notices to `listener`. It cannot be
// cancelled.
void run_directly(nanobind::handle listener, const std::function<void(const Monitor&)>& job);

// Blocks until all cancelled jobs have ended, or a signal handler raises.
void wait_for_cancelled_jobs();

template <class Job>
auto watched(nanobind::handle listener, Job job) {
  const auto result = std::make_shared<std::optional<decltype(job(Monitor()))>>();
  run_watched(listener,
              [result, job = std::move(job)](const Monitor& monitor) { result->emplace(job(monitor)); });
  return *std::move(*result);
}

}  // namespace hiergraph::python
