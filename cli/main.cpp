#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <new>
#include <string>

#include "cli/command.h"
#include "cli/input_faults.h"
#include "cli/interrupt.h"
#include "lib/base/input_watch.h"
#include "lib/base/option_names.h"
#include "lib/io/supplier/urls.h"
#include "master/session.h"

namespace {

constexpr int status_failed = 1;
constexpr int status_bad_input = 2;

int report(std::string cause, int status) {
  std::replace(cause.begin(), cause.end(), '\n', ' ');
  std::fprintf(stderr, "firstk: error: %s\n", firstk::without_credentials(cause).c_str());
  return status;
}

// A change to an input can cause any other error, and is then the one to tell.
void run_command(const firstk::cli::Command& command) {
  const firstk::InputWatch watch;
  try {
    command.run();
  } catch (const std::exception&) {
    firstk::require_unchanged_inputs();
    throw;
  }
}

}  // namespace

int main(int argc, char** argv) {
  firstk::spell_options_for(firstk::Spelling::command_line);
  firstk::cli::exit_on_interrupt();
  firstk::cli::explain_input_faults(status_bad_input);
  // A write that fails then gives an error, rather than a silent death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const std::array commands{
        firstk::cli::matmul_command(),      firstk::cli::train_command(),
        firstk::cli::predict_command(),     firstk::cli::show_command(),
        firstk::cli::worker_command(),      firstk::cli::status_command(),
        firstk::cli::bench_command(),       firstk::cli::bench_matmul_command(),
        firstk::cli::bench_train_command(), firstk::cli::plan_command()};
    if (const auto* command = firstk::cli::parse(commands, argc, argv)) run_command(*command);
    return 0;
  } catch (const firstk::Interrupted& interrupt) {
    std::fputs("firstk: interrupted\n", stderr);
    return interrupt.status;
  } catch (const firstk::InputError& error) {
    return report(error.what(), status_bad_input);
  } catch (const std::bad_alloc&) {
    return report("out of memory; use a machine with more, or a smaller job", status_failed);
  } catch (const std::exception& error) {
    return report(error.what(), status_failed);
  }
}
