#include "bench/lab/plan.h"

#include <cmath>

#include "bench/output/text_table.h"
#include "cli/console.h"
#include "cli/output.h"
#include "cli/simulation_options.h"
#include "lib/base/fail.h"
#include "lib/matrix/blas_product.h"
#include "master/membership/straggle_replay.h"

namespace firstk::cli {
namespace {

struct PlanArguments {
  std::string report;
  lab::PlanOptions plan;
  std::optional<double> memory;
  SimulationArguments simulation;
  bool flags_only = false;
};

std::string table_of(const lab::Plan& plan, bool inexact) {
  lab::TextTable table;
  std::vector<std::string> head{"scheme", "S", "simulated s", "over best", "copies", "per worker"};
  if (inexact) head.emplace_back("recovered");
  table.add_row(head);
  for (const lab::Prediction& each : plan.predictions) {
    std::vector<std::string> cells{each.scheme,
                                   each.tolerate ? std::to_string(*each.tolerate) : "-"};
    if (!each.failure.empty()) {
      table.add_row(cells, "failed: " + each.failure.substr(0, each.failure.find(';')));
      continue;
    }
    cells.insert(cells.end(),
                 {fmt::format("{:#.3g}", each.seconds),
                  fmt::format("{:.2f}", each.seconds / plan.predictions[0].seconds),
                  fmt::format("{:.2f}", each.storage), describe_bytes(each.worker_bytes)});
    if (inexact) cells.push_back(fmt::format("{:.0f}%", 100 * each.recovered_fraction));
    table.add_row(cells, &each == &plan.predictions[plan.recommended] ? "recommended" : "");
  }
  return table.text();
}

// Without the wait for workers to start, which the predictions lack too.
Seconds recorded_seconds(const Report& report) {
  const Report::Phases& seconds = report.seconds;
  return std::min(seconds.distribute, seconds.encode + seconds.send) + seconds.rounds;
}

std::string describe(const Report& report, const lab::Plan& plan, const lab::PlanOptions& options) {
  const lab::Prediction& best = plan.predictions[plan.recommended];
  return fmt::format(
      "Recorded: {} with --workers {} --scheme {}; {:.3g} s to distribute and compute\n"
      "Simulated at those speeds, with a latency of {:g} us and {:.4g} MB/s:\n\n"
      "{}\n"
      "Recommended: {}\n"
      "Predicted by simulation: {:.3g} s, and up to {} on a worker ({:.2f} copies of the data in "
      "all)\n",
      report.job->command, plan.workers, report.scheme, recorded_seconds(report),
      options.scenario.link.latency * 1e6, options.scenario.link.bytes_per_second / 1e6,
      table_of(plan, options.inexact), best.flags(plan.workers), best.seconds,
      describe_bytes(best.worker_bytes), best.storage);
}

void run_plan_command(const PlanArguments& arguments) {
  lab::PlanOptions options = arguments.plan;
  options.scenario = arguments.simulation.scenario();
  if (arguments.memory && (*arguments.memory <= 0 || std::isnan(*arguments.memory))) {
    fail<InputError>("--memory must be a number of MB above 0");
  }
  if (arguments.memory) options.memory = *arguments.memory * 1e6;
  const Report report = read_report(arguments.report);
  if (const auto measured = lab::measured_bandwidth(report);
      measured && !arguments.simulation.bandwidth) {
    options.scenario.link.bytes_per_second = *measured;
  }

  set_blas_threads(1);  // For the simulated workers.
  Console console(false, false);
  options.on_progress = [&](double done) {
    if (console.shows_progress())
      console.show({"simulating", done, static_cast<int>(report.workers.size())});
  };
  const lab::Plan plan = lab::plan(report, options);
  console.erase_bar();
  print_result(arguments.flags_only ? plan.predictions[plan.recommended].flags(plan.workers) + "\n"
                                    : describe(report, plan, options));
}

}  // namespace

Command plan_command() {
  const auto arguments = std::make_shared<PlanArguments>();
  std::vector<Option> options{
      {"REPORT", "", &arguments->report, "What --report wrote of a real run"},
      {"--tolerate", "S", &arguments->plan.least_tolerate, "Recommend no less than this [0]"},
      {"--memory", "MB", &arguments->memory, "The most that a worker may need"},
      {"--inexact", "", &arguments->plan.inexact,
       "Also consider the schemes whose gradients are partial or stale"},
      {"--flags", "", &arguments->flags_only, "Print only the recommended flags"},
  };
  add_simulation_options(options, arguments->simulation, "as measured, else 1000");
  return {"plan", "Recommend a scheme and redundancy from a run's measured speeds",
          "Example:\n  firstk matmul A.npy B.npy -o C.npy --power 50 --report report.json\n"
          "  firstk plan report.json",
          std::move(options), [arguments] { run_plan_command(*arguments); }};
}

}  // namespace firstk::cli
