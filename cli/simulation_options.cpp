#include "cli/simulation_options.h"

#include <cmath>

#include "firstk/error.h"
#include "lib/base/fail.h"

namespace firstk::cli {
namespace {

void set(double& target, std::string_view name, std::optional<double> given, double unit,
         bool zero_too) {
  if (!given) return;
  if (!std::isfinite(*given) || *given < 0 || (*given == 0 && !zero_too)) {
    fail<InputError>("{} is {}, and must be {}", name, *given, zero_too ? "0 or more" : "above 0");
  }
  target = *given * unit;
}

}  // namespace

Scenario SimulationArguments::scenario() const {
  Scenario scenario{.master = MasterModel{}};
  LinkModel& link = scenario.link;
  const double jitter_over_latency = link.jitter / link.latency;
  set(link.latency, "--latency", latency, 1e-6, true);
  link.jitter = jitter_over_latency * link.latency;
  set(link.bytes_per_second, "--bandwidth", bandwidth, 1e6, false);
  set(scenario.master->flops_per_second, "--master-gflops", master_gflops, 1e9, false);
  set(scenario.master->per_message, "--message-cost", message_cost, 1e-6, true);
  return scenario;
}

void add_simulation_options(std::vector<Option>& options, SimulationArguments& arguments,
                            const std::string& default_bandwidth) {
  options.insert(
      options.end(),
      {
          {"--latency", "MICROSECONDS", &arguments.latency, "Simulated: one way [50]"},
          {"--bandwidth", "MB/S", &arguments.bandwidth,
           "Simulated: of each machine's link, the master's too [" + default_bandwidth + "]"},
          {"--master-gflops", "X", &arguments.master_gflops,
           "Simulated: the speed of encoding and decoding [2]"},
          {"--message-cost", "MICROSECONDS", &arguments.message_cost,
           "Simulated: the master's time for each message [15]"},
      });
}

}  // namespace firstk::cli
