#pragma once

#include "core/reporter.h"

namespace hiergraph {

// Sets the Reporter that the calling thread polls for cancellation, until it is destroyed. parallel_for()
// polls it before each task and passes it on to its worker threads. A null `reporter` disables polling.
class CancellationScope {
 public:
  explicit CancellationScope(Reporter* reporter) : previous_(std::exchange(current_, reporter)) {}
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;
  ~CancellationScope() { current_ = previous_; }

  static Reporter* get_current_reporter() { return current_; }

 private:
  static inline thread_local Reporter* current_ = nullptr;
  Reporter* previous_;
};

}  // namespace hiergraph
