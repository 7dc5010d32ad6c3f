#pragma once

#include <span>
#include <string>
#include <vector>

namespace hiergraph {

/// The processes that share one job. Each must make the same calls in the same order, one at a time.
/// This class is a job of one process; the command line derives one from it that speaks MPI.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual int count() const { return 1; }
  /// Of this process, from 0.
  virtual int own() const { return 0; }
  /// How many of them share this machine's memory.
  virtual int on_this_machine() const { return 1; }

  /// Replaces each value by its sum over the ranks, with the same bytes on each.
  virtual void sum(std::span<float> /*values*/) {}
  /// Sends `messages[r]` to rank r. Element r of the result is what rank r sent here.
  virtual std::vector<std::string> exchange(std::vector<std::string> messages) { return messages; }
};

/// Returns `thread_count`, or fewer if it exceeds one process's share of the container's CPU quota, rounded
/// up. `process_count` processes share the quota.
int limit_to_cpu_quota(int thread_count, int process_count = 1);

}  // namespace hiergraph
