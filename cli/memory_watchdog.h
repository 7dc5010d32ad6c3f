#pragma once

#include <thread>

#include "hiergraph/options.h"

namespace hiergraph::cli {

// Enforces --memory where the library's estimates are too low or come too late, as they do for a large input
// file. While it exists, a thread samples the resident set size, and exits the process with status 2 when
// that approaches the limit. It does nothing unless `options.memory` is given.
class MemoryWatchdog {
 public:
  // Throws InputError if the limit is below the memory that the program needs to start a job.
  explicit MemoryWatchdog(const Options& options);

 private:
  std::jthread thread_;
};

}  // namespace hiergraph::cli
