#include "master/launch/launch_options.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "lib/base/fail.h"

namespace firstk {
namespace {

std::optional<int> count_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr) return std::nullopt;
  int count = 0;
  std::from_chars(text, text + std::strlen(text), count);
  return count > 0 ? std::optional(count) : std::nullopt;
}

bool names_engine(const ClusterOptions& options) {
  return options.launch == slurm_engine || options.launch == mpi_engine;
}

void check_advertise(const ClusterOptions& options) {
  const std::string& host = options.advertise;
  if (host.empty()) return;
  if (options.launch.empty() || options.listen.empty()) {
    fail<InputError>("@advertise has no effect without both @launch and @listen; add them");
  }
  // An IPv6 address has at least two colons.
  if (std::count(host.begin(), host.end(), ':') == 1 || host.starts_with('[')) {
    fail<InputError>("@advertise is '{}'; give a bare host, as the port is that of @listen", host);
  }
}

}  // namespace

void check_launch(const ClusterOptions& options) {
  check_advertise(options);
  if (names_engine(options)) {
    const int nodes = count_in("SLURM_JOB_NUM_NODES").value_or(1);
    if (nodes > 1 && options.listen.empty()) {
      fail<InputError>(
          "the allocation has {} nodes, but the master is on loopback; add @listen='0.0.0.0:0'",
          nodes);
    }
  } else if (!options.launch.empty() &&
             options.launch.find(command_placeholder) == std::string::npos &&
             options.launch.find(address_placeholder) == std::string::npos) {
    fail<InputError>("@launch is '{}'; give slurm, mpi, or a template with {} or {}",
                     options.launch, command_placeholder, address_placeholder);
  }
}

std::optional<int> allocated_tasks(const ClusterOptions& options) {
  if (options.launch.empty()) return std::nullopt;
  // An allocation that names no task count has one task on each node.
  const std::optional<int> tasks = count_in("SLURM_NTASKS");
  return tasks ? tasks : count_in("SLURM_JOB_NUM_NODES");
}

std::optional<int> cores_per_task(const ClusterOptions& options) {
  if (!names_engine(options)) return std::nullopt;
  return count_in("SLURM_CPUS_PER_TASK").value_or(1);
}

}  // namespace firstk
