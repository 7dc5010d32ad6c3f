#include "terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "hiergraph/result_table.h"

namespace hiergraph::cli {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

}  // namespace

Terminal::Terminal(bool quiet) : quiet_(quiet), interactive_(isatty(STDERR_FILENO) != 0) {}

Monitor Terminal::monitor() {
  Monitor monitor;
  if (quiet_) return monitor;
  monitor.notice = [this](std::string_view text) {
    clear_bar();
    fmt::print(stderr, "note: {}\n", text);
  };
  if (interactive_)
    monitor.progress = [this](std::string_view stage, double fraction) { draw_bar(stage, fraction); };
  return monitor;
}

void Terminal::draw_bar(std::string_view stage, double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_drawn_ < std::chrono::milliseconds(100)) return;
  constexpr int kWidth = 30;
  const std::string done(std::clamp(static_cast<int>(fraction * kWidth), 0, kWidth), '#');
  fmt::print(stderr, "{}[{:<{}}] {:3.0f}%  {}", kClearLine, done, kWidth, 100 * fraction, stage);
  last_drawn_ = now;
  bar_shown_ = true;
}

void Terminal::clear_bar() {
  if (bar_shown_) std::fwrite(kClearLine.data(), 1, kClearLine.size(), stderr);
  bar_shown_ = false;
}

void exit_immediately(int status, std::string_view message) {
  abandon_outputs();
  if (!message.empty()) {
    // Not through stdio: another thread may hold its lock, and fmt throws if the terminal has hung up.
    const std::string line = fmt::format("{}{}\n", isatty(STDERR_FILENO) != 0 ? kClearLine : "", message);
    std::signal(SIGPIPE, SIG_IGN);
    std::ignore = write(STDERR_FILENO, line.data(), line.size());
  }
  std::_Exit(status);
}

}  // namespace hiergraph::cli
