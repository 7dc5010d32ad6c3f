#pragma once

#include <atomic>

#include "core/ranks.h"
#include "core/reporter.h"

namespace hiergraph {

// The time limit of one run. Threads may share it.
class Deadline {
 public:
  explicit Deadline(double seconds) : seconds_(seconds) {}

  // Returns whether the time is up on rank 0. All ranks must call it together.
  bool poll(Ranks& ranks) {
    if (gather<int>(ranks, stopwatch_.seconds() >= seconds_)[0] != 0) was_reached_ = true;
    return was_reached_;
  }

  // Returns whether `poll` has returned true, and so has cut some work short.
  bool was_reached() const { return was_reached_; }

 private:
  Stopwatch stopwatch_;
  double seconds_;
  std::atomic<bool> was_reached_ = false;
};

// All ranks must call it together.
inline bool is_out_of_time(const ResourceConfig& config) {
  return config.deadline && config.deadline->poll(ranks_of(config));
}

}  // namespace hiergraph
