#include "cli/input_faults.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

#include "lib/base/file_mapping.h"

namespace firstk::cli {
namespace {

int status_after_fault = 0;
std::array<struct sigaction, NSIG> earlier_actions;
std::atomic_flag fault_explained;

void on_fault(int signal, siginfo_t* fault, void* /*context*/) {
  const bool from_kernel = fault->si_code > 0;
  auto file = signal == SIGBUS && from_kernel ? input_mapped_at(fault->si_addr) : nullptr;
  if (!file) file = changed_input();
  if (!file) {
    // The instruction faults again on return, and so reaches the earlier action.
    sigaction(signal, &earlier_actions[signal], nullptr);
    if (!from_kernel) raise(signal);
    return;
  }
  // Several threads parse a text, and each may come here.
  while (fault_explained.test_and_set()) pause();
  const std::string_view erase_bar = isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "";
  for (const std::string_view text :
       std::array<std::string_view, 4>{erase_bar, "firstk: error: ", file->complaint(), "\n"}) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
  }
  _exit(status_after_fault);
}

}  // namespace

void explain_input_faults(int status) {
  status_after_fault = status;
  read_inputs_in_place();
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // A parser counts a text's lines before it fills its arrays, so a change can also overrun those.
  for (const int signal : {SIGBUS, SIGSEGV, SIGABRT}) {
    sigaction(signal, &action, &earlier_actions[signal]);
  }
}

}  // namespace firstk::cli
