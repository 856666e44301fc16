#include "firstk/worker.h"

#include <memory>

#include "cli/cluster_options.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/secret_file.h"
#include "lib/base/fail.h"

namespace firstk::cli {
namespace {

struct WorkerArguments {
  WorkerOptions options;
  std::optional<int> threads;
  std::string secret_file;
  bool quiet = false;
  bool verbose = false;
};

void run_worker_command(WorkerArguments& arguments) {
  Console console(arguments.quiet, arguments.verbose);
  if (arguments.threads.value_or(1) < 1) fail<InputError>("--threads must be at least 1");
  WorkerOptions& options = arguments.options;
  options.threads = arguments.threads.value_or(0);
  options.secret = read_secret(arguments.secret_file);
  options.on_log = [&](std::string_view text) { console.log(LogLevel::info, text); };
  console.log(LogLevel::detail, "dialling " + options.master);
  raise_descriptor_limit();
  run_worker(options);
  console.log(LogLevel::detail, "the job is over");
}

}  // namespace

Command worker_command() {
  const auto arguments = std::make_shared<WorkerArguments>();
  std::vector<Option> options{
      {"ADDRESS", "", &arguments->options.master, "HOST:PORT, as the master has it in --listen"},
      {"--threads", "T", &arguments->threads, "Compute threads [the master's, else the cores]"},
      secret_file_option(arguments->secret_file)};
  add_options(options, option_table(arguments->options));
  options.push_back({"--quiet", "", &arguments->quiet, "Print only errors"});
  options.push_back({"--verbose", "", &arguments->verbose, "Print more"});
  return {"worker", "Serve the master at an address, until its job ends",
          "Example:\n  firstk worker node0:7070 --secret-file secret.txt", std::move(options),
          [arguments] { run_worker_command(*arguments); }};
}

}  // namespace firstk::cli
