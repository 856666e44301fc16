#include "cli/interrupt.h"

#include <unistd.h>

#include <csignal>
#include <string_view>

#include "master/session.h"

namespace firstk::cli {
namespace {

volatile std::sig_atomic_t pending_signal = 0;

void exit_now(int signal) {
  constexpr std::string_view text = "\nfirstk: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
  _exit(Interrupted::status_for(signal));
}

void exit_soon(int signal) {
  if (pending_signal != 0) exit_now(signal);
  pending_signal = signal;
}

}  // namespace

void exit_on_interrupt() { std::signal(SIGINT, exit_now); }

void throw_if_interrupted() {
  if (pending_signal != 0) throw Interrupted(pending_signal);
}

void defer_interrupts() {
  std::signal(SIGINT, exit_soon);
  std::signal(SIGTERM, exit_soon);
}

}  // namespace firstk::cli
