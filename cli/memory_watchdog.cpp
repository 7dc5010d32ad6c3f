#include "memory_watchdog.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "hiergraph/error.h"
#include "terminal.h"

namespace hiergraph::cli {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kMinLimitBytes = 16 * kMebibyte;  // the resident size after reading a tiny graph
constexpr double kCodeBytes = 8 * kMebibyte;       // the resident pages of the program and its libraries

// Returns the resident bytes that no file backs, or 0 without /proc. The kernel can reclaim the others.
double read_anonymous_bytes() {
  double virtual_pages = 0, resident_pages = 0, file_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages >> file_pages;
  return (resident_pages - file_pages) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

// Returns the anonymous bytes at which to exit. The margin covers the growth between two samples.
double get_threshold_bytes(double limit_bytes) {
  const double margin =
      std::clamp((limit_bytes - 20 * kMebibyte) / 2, 0.0, 12 * kMebibyte) + limit_bytes / 200;
  return limit_bytes - kCodeBytes - margin;
}

void watch_memory(const std::stop_token& stop, double threshold_bytes, const std::string& limit_text) {
  constexpr double kMaxBytesPerSecond = 50e9;
  constexpr double kMinIntervalSeconds = 0.0005, kMaxIntervalSeconds = 0.02;
  while (!stop.stop_requested()) {
    const double free_bytes = threshold_bytes - read_anonymous_bytes();
    if (free_bytes < 0) {
      exit_immediately(
          2, fmt::format("error: the job needs more memory than --memory {} allows; raise that limit",
                         escape_control_characters(limit_text)));
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(
        std::clamp(free_bytes / kMaxBytesPerSecond, kMinIntervalSeconds, kMaxIntervalSeconds)));
  }
}

}  // namespace

MemoryWatchdog::MemoryWatchdog(const Options& options) {
  if (!options.memory.given()) return;
  if (options.memory_bytes() < kMinLimitBytes) {
    throw InputError(
        fmt::format("the program needs about {:.0f}M of memory before it reads any data, and --memory "
                    "allows {}; raise that limit",
                    kMinLimitBytes / kMebibyte, *options.memory));
  }
  thread_ = std::jthread(watch_memory, get_threshold_bytes(options.memory_bytes()), *options.memory);
}

}  // namespace hiergraph::cli
