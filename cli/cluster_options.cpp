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
                         std::initializer_list<std::string_view> except) {
  add_options(options, option_table(arguments.cluster), except);
  options.insert(options.end(),
                 {secret_file_option(arguments.secret_file),
                  {"--quiet", "", &arguments.quiet, "Print only warnings and errors"},
                  {"--verbose", "", &arguments.verbose, "Print more"}});
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace firstk::cli
