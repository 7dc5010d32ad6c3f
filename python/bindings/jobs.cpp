#include "jobs.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace hiergraph::python {
namespace {

namespace nb = nanobind;

struct Reports {
  std::vector<std::string> notices;
  std::string stage;
  double fraction = 0;
};

// The state that a job's thread shares with the calling thread.
struct Channel {
  std::mutex mutex;
  Reports pending;
  std::atomic<bool> cancelled = false;
};

struct CancelledJob {
  std::shared_future<void> completion;
  pid_t process_id;  // a forked child inherits the entry, but not the thread
};

std::vector<CancelledJob> cancelled_jobs;  // guarded by the GIL

Monitor make_monitor(const std::shared_ptr<Channel>& channel) {
  return {[channel](std::string_view text) {
            const std::scoped_lock lock(channel->mutex);
            channel->pending.notices.emplace_back(text);
          },
          [channel](std::string_view stage, double fraction) {
            const std::scoped_lock lock(channel->mutex);
            channel->pending.stage = stage;
            channel->pending.fraction = fraction;
          },
          [channel] { return channel->cancelled.load(); }};
}

Reports take_reports(Channel& channel) {
  const std::scoped_lock lock(channel.mutex);
  return std::exchange(channel.pending, {});
}

// Waits up to 100 ms without the GIL, and returns whether the job has ended.
bool wait_for_completion(const std::shared_future<void>& completion) {
  const nb::gil_scoped_release release;
  return completion.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
}

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace

void wait_for_cancelled_jobs() {
  while (!cancelled_jobs.empty()) {
    const CancelledJob job = cancelled_jobs.back();
    if (job.process_id == getpid()) wait_for_completion(job.completion);
    std::erase_if(cancelled_jobs, [](const CancelledJob& other) {
      return other.process_id != getpid() ||
             other.completion.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    check_signals();
  }
}

void run_directly(nb::handle listener, const std::function<void(const Monitor&)>& job) {
  const auto channel = std::make_shared<Channel>();
  {
    const nb::gil_scoped_release release;
    job({make_monitor(channel).notice, {}, {}});
  }
  for (const std::string& text : take_reports(*channel).notices)
    listener.attr("notice")(nb::str(text.c_str()));
}

void run_watched(nb::handle listener, std::function<void(const Monitor&)> job) {
  wait_for_cancelled_jobs();  // they may hold memory or a checkpoint directory that this job needs
  const auto channel = std::make_shared<Channel>();
  std::packaged_task<void(const Monitor&)> task([job = std::move(job)](const Monitor& monitor) mutable {
    std::exchange(job, {})(monitor);  // releases the job's data when it ends, and not with the future
  });
  const std::shared_future<void> completion = task.get_future();
  std::thread thread(std::move(task), make_monitor(channel));
  try {
    for (bool done = false; !done;) {
      done = wait_for_completion(completion);
      const Reports reports = take_reports(*channel);
      check_signals();
      for (const std::string& text : reports.notices) listener.attr("notice")(nb::str(text.c_str()));
      if (!done && !reports.stage.empty())
        listener.attr("progress")(nb::str(reports.stage.c_str()), reports.fraction);
    }
  } catch (...) {
    channel->cancelled = true;
    thread.detach();
    cancelled_jobs.push_back({completion, getpid()});
    throw;
  }
  thread.join();
  completion.get();
}

}  // namespace hiergraph::python
