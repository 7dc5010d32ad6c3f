#include "signals.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "hiergraph/result_table.h"
#include "terminal.h"

namespace hiergraph::cli {
namespace {

std::atomic<pthread_t> signal_thread;

// False if the parent process ignores the signal, as nohup does with SIGHUP, or a profiler handles it.
bool has_default_action(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

// SIGPIPE is sent to the thread that wrote, so sigwait() in another thread does not receive it.
void forward_to_signal_thread(int signal) {
  pthread_kill(signal_thread, signal);
  for (;;) pause();
}

void wait_for_signal(const sigset_t& signals, bool quiet) {
  int signal = SIGINT;
  sigwait(&signals, &signal);
  if (signal != SIGPIPE) exit_immediately(128 + signal, quiet ? "" : "interrupted");
  // A closed pipe, as after `| head`, is no error: terminate by the signal, as other programs do.
  abandon_outputs();
  std::signal(SIGPIPE, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(SIGPIPE);
}

}  // namespace

void install_signal_handlers(bool quiet) {
  std::signal(SIGXFSZ, SIG_IGN);  // a write past the file size limit then fails, and is cleaned up
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  for (const int signal : {SIGHUP, SIGQUIT, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    if (has_default_action(signal)) sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread thread(wait_for_signal, signals, quiet);
  signal_thread = thread.native_handle();
  thread.detach();
  if (sigismember(&signals, SIGPIPE) == 0) return;
  std::signal(SIGPIPE, forward_to_signal_thread);
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

}  // namespace hiergraph::cli
