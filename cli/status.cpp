#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/secret_file.h"
#include "worker/ask_status.h"

namespace firstk::cli {
namespace {

struct StatusArguments {
  WorkerOptions options;
  std::string secret_file;
};

void run_status_command(StatusArguments& arguments) {
  arguments.options.secret = read_secret(arguments.secret_file);
  print_result(ask_status(arguments.options));
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<StatusArguments>();
  arguments->options.timeout = 10;
  return {
      "status",
      "Show the progress and the workers of a job that has --listen",
      "Example:\n  firstk status node0:7070 --secret-file secret.txt",
      {
          {"ADDRESS", "", &arguments->options.master,
           "HOST:PORT, as the master has it in --listen"},
          secret_file_option(arguments->secret_file),
          {"--timeout", "SECONDS", &arguments->options.timeout, "Give up on a silent master [10]"},
      },
      [arguments] { run_status_command(*arguments); }};
}

}  // namespace firstk::cli
