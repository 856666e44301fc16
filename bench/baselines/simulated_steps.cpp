// Prints the mean and the ideal seconds of a simulated training step under the default scheme. A
// small model stands in for one of 1 MB. The first steps, in which links come up, are left out.

#include <fmt/format.h>

#include <numeric>

#include "bench/baselines/timed_sums.h"
#include "bench/lab/generated.h"
#include "bench/simulator/simulator.h"
#include "lib/model/row_function.h"
#include "master/jobs/train/train.h"

namespace firstk {
namespace {

constexpr std::size_t features = 31;
constexpr std::size_t rows_per_worker = 256;
constexpr std::size_t warm_up_steps = 4;
constexpr std::size_t timed_steps = 6;

void run(std::span<const std::string> arguments) {
  if (arguments.size() < 4) {
    throw std::runtime_error(
        "usage: firstk_simulated_steps WORKERS LATENCY BYTES_PER_SECOND SECONDS_OF_WORK [PATTERN]");
  }
  const int workers = std::stoi(arguments[0]);
  const double flops = gradient_flops(rows_per_worker * features, 1);
  Settings settings({.workers = workers,
                     .pace = flops / std::stod(arguments[3]) / 1e9,
                     .straggle = {arguments.begin() + 4, arguments.end()}});
  constexpr double scale = 1e6 / (sizeof(double) * (features + 1));
  settings.magnification = {.operand = scale, .result = scale};
  const LinkModel link{.latency = std::stod(arguments[1]),
                       .bytes_per_second = std::stod(arguments[2]),
                       .magnification = settings.magnification};
  Session session(settings, simulator({.link = link, .master = MasterModel{}}));

  Seconds early_ideal = 0;
  TrainOptions options{.solver = "sgd",
                       .steps = warm_up_steps + timed_steps,
                       .batch = TrainOptions::all_rows,
                       .verify = false};
  options.on_step = [&](const TrainProgress& progress) {
    if (progress.step == warm_up_steps) early_ideal = session.report().ideal_seconds.value_or(0);
  };
  train(session, lab::generated_examples(rows_per_worker * settings.workers, features), options);
  const Report report = session.report();
  const std::span<const double> timed = std::span(report.round_seconds).last(timed_steps);
  fmt::print("{} {}\n", std::reduce(timed.begin(), timed.end()) / timed_steps,
             (report.ideal_seconds.value_or(0) - early_ideal) / timed_steps);
}

}  // namespace
}  // namespace firstk

int main(int argc, char** argv) { return firstk::run_program(argc, argv, firstk::run); }
