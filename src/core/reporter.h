#pragma once

#include <fmt/core.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "hiergraph/error.h"
#include "hiergraph/monitor.h"

namespace hiergraph {

// The library's side of a Monitor: safe to share between threads, and gives each notice once.
class Reporter {
 public:
  explicit Reporter(Monitor monitor = {}) : monitor_(std::move(monitor)) {}

  template <class... Args>
  void notice(fmt::format_string<Args...> message, Args&&... args) {
    const std::scoped_lock lock(mutex_);
    const auto [text, is_new] = given_.insert(fmt::format(message, std::forward<Args>(args)...));
    if (is_new && monitor_.notice) monitor_.notice(escape_control_characters(*text));
  }

  // Throws Interrupted if the job was cancelled.
  void progress(std::string_view stage, double fraction) {
    const std::scoped_lock lock(mutex_);
    if (monitor_.cancelled && monitor_.cancelled()) throw Interrupted();
    if (monitor_.progress) monitor_.progress(stage, fraction);
  }

  // Throws Interrupted if the job was cancelled. It limits the rate of polls, so loops may call it often.
  void poll_cancellation() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_poll_time_.load(std::memory_order_relaxed)) return;
    const std::scoped_lock lock(mutex_);
    if (monitor_.cancelled && monitor_.cancelled()) throw Interrupted();
    next_poll_time_ = now + std::chrono::milliseconds(10);
  }

 private:
  Monitor monitor_;
  std::atomic<std::chrono::steady_clock::time_point> next_poll_time_{};
  std::mutex mutex_;
  std::set<std::string> given_;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace hiergraph
