#include <memory>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/secret_file.h"
#include "worker/ask_status.h"

namespace firstk::cli {
namespace {

struct Arguments {
  WorkerOptions options;
  std::string secret_file;
};

void run(Arguments& arguments) {
  arguments.options.secret = read_secret(arguments.secret_file);
  print_result(ask_status(arguments.options));
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<Arguments>();
  arguments->options.timeout = 10;
  return {
      "status",
      "Show the progress and the workers of a job that has --listen",
      "Example:\n  firstk status node0:7070 --secret-file secret.txt",
      {
          {"HOST:PORT", "", &arguments->options.master, "What the master has as --listen"},
          secret_file_option(arguments->secret_file),
          {"--timeout", "SECONDS", &arguments->options.timeout, "Give up on a silent master [10]"},
      },
      [arguments] { run(*arguments); }};
}

}  // namespace firstk::cli
