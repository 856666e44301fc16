#include "cli/cluster_options.h"

#include <sys/resource.h>

#include <filesystem>

#include "cli/interrupt.h"
#include "cli/secret_file.h"

namespace firstk::cli {

ClusterOptions ClusterArguments::options(Console& console, bool saves) const {
  ClusterOptions options = cluster;
  options.secret = read_secret(secret_file);
  if (options.listen.empty() || !options.launch.empty())
    options.worker_command = {std::filesystem::read_symlink("/proc/self/exe")};
  options.on_log = [&](LogLevel level, std::string_view text) { console.log(level, text); };
  options.on_progress = [&console, saves](const Progress& progress) {
    if (console.shows_progress()) console.show(progress);
    // Until now there was nothing to save, and reading a file would not have noticed a signal.
    if (saves) defer_interrupts();
    throw_if_interrupted();
  };
  return options;
}

void add_cluster_options(std::vector<Option>& options, ClusterArguments& arguments,
                         const std::string& default_pace) {
  ClusterOptions& cluster = arguments.cluster;
  options.insert(
      options.end(),
      {
          {"--pace", "GFLOPS", &cluster.pace,
           "Hold each worker to this speed [" + default_pace + "]"},
          {"--threads", "T", &cluster.threads,
           "Compute threads per worker [1 when local, else the cores]"},
          {"--listen", "HOST:PORT", &cluster.listen, "Let workers dial in, and start none"},
          {"--launch", "ENGINE", &cluster.launch,
           "Start the workers through slurm, mpi or a template such as\n"
           "  'ssh node{id} {command}'; add --listen for other hosts"},
          {"--advertise", "HOST", &cluster.advertise,
           "The host that launched workers dial [that of --listen, or this one's name]"},
          secret_file_option(arguments.secret_file),
          {"--timeout", "SECONDS", &cluster.timeout,
           "Give up after this long without progress [60]"},
          {"--seed", "N", &cluster.seed, "Seeds the codes and the slowness [0]"},
          {"--quiet", "", &arguments.quiet, "Print only warnings and errors"},
          {"--verbose", "", &arguments.verbose, "Print more"},
      });
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace firstk::cli
