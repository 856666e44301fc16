#include "tests/support/simulation.h"

#include <numeric>

#include "master/jobs/matmul/multiply.h"

namespace firstk::test {
namespace {

Settings settings_of(ClusterOptions options, const Scenario& scenario, std::string& warnings) {
  options.pace = options.pace.value_or(0.001);
  options.on_log = [&warnings](LogLevel level, std::string_view text) {
    if (level == LogLevel::warning) warnings.append(text).append("\n");
  };
  Settings settings(options);
  settings.magnification = scenario.link.magnification;
  return settings;
}

}  // namespace

Simulation::Simulation(ClusterOptions options, const Scenario& scenario)
    : session(settings_of(std::move(options), scenario, warnings), simulator(scenario)) {}

Block Simulation::multiply(const Block& a, const Block& b, const MultiplyOptions& options) {
  const Factor left{source_of(a), "A"};
  const Factor right{source_of(b), "B"};
  return firstk::multiply(session, left, right, options);
}

double time_over_ideal(const Report& report) {
  return std::reduce(report.round_seconds.begin(), report.round_seconds.end()) /
         report.ideal_seconds.value_or(0);
}

}  // namespace firstk::test
