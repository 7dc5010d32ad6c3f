#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "hiergraph/monitor.h"

namespace hiergraph::cli {

// Shows notices on standard error and, if that is a terminal, a progress bar. A quiet one shows nothing.
class Terminal {
 public:
  explicit Terminal(bool quiet);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { clear_bar(); }

  Monitor monitor();
  void clear_bar();

 private:
  void draw_bar(std::string_view stage, double fraction);

  bool quiet_, interactive_;
  bool bar_shown_ = false;
  std::chrono::steady_clock::time_point last_drawn_ = std::chrono::steady_clock::now();
};

// Removes the temporary output files, prints `message` on standard error unless it is empty, and exits
// without waiting for other threads.
[[noreturn]] void exit_immediately(int status, std::string_view message);

}  // namespace hiergraph::cli
