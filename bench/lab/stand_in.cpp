#include "bench/lab/stand_in.h"

#include <set>

#include "bench/lab/generated.h"
#include "lib/base/fail.h"
#include "master/membership/straggle_replay.h"

namespace firstk::lab {
namespace {

double real(std::size_t count) { return static_cast<double>(count); }

const JobSize& job_of(const Report& report) {
  if (!report.job || report.round_seconds.empty()) {
    fail<InputError>("the report has no rounds of a job; record one with @report");
  }
  if (report.jobs > 1) {
    fail<InputError>(
        "the report mixes the rounds of {} jobs, and has the size of only the last; record one "
        "fit, or one matrix with operands of one width, on a cluster of its own",
        report.jobs);
  }
  const JobSize& job = *report.job;
  const bool has_size = job.rows > 0 && job.columns > 0 && job.entries > 0 && job.outputs > 0 &&
                        job.round_flops > 0 && job.bytes > 0;
  if (!has_size || (job.command != "matmul" && job.command != "train")) {
    fail<InputError>("the report's job has no work in it; record a larger one");
  }
  constexpr double most = 1e20;
  const auto is_time = [](double seconds) { return seconds >= 0 && seconds < 1e7; };
  if (std::max({job.rows, job.columns, job.outputs}) > max_dimension ||
      std::max({job.bytes, job.round_flops, real(job.entries)}) > most ||
      !std::ranges::all_of(report.round_seconds, is_time)) {
    fail<InputError>("the report has impossible figures; record it again");
  }
  if (!job.allreduce.empty()) {
    fail<InputError>(
        "a fit by ADMM or @allreduce runs only under bsp, so there is nothing to choose; record "
        "one with neither");
  }
  return job;
}

std::size_t workers_of(const Report& report) {
  std::set<int> ids;
  for (const Report::Worker& worker : report.workers) ids.insert(worker.id);
  return std::max<std::size_t>(1, ids.size());
}

// The sizes divide evenly under most splits, and give each worker all the units that it would get.
void make_product(StandIn& stand_in, const Report& report) {
  const JobSize& job = *report.job;
  const bool single = !job.sparse && job.bytes < 6 * real(job.entries);
  const Shape a{std::min(job.rows, std::max<std::size_t>(2520, 48 * stand_in.workers)),
                std::min<std::size_t>(job.columns, 120),
                single ? Element::float32 : Element::float64, job.sparse};
  const Shape b{a.cols, std::min<std::size_t>(job.outputs, 12), a.element};
  const auto generate = [](const std::string& name, const Shape& shape) {
    return Factor{converted(generated_factor(name, shape).source, shape.element, shape.sparse),
                  name};
  };
  Factor left = generate("A", a);

  const double element = real(size_of(a.element));
  double operand = element * real(job.columns) * real(job.outputs);
  double result = element * real(job.rows) * real(job.outputs);
  if (job.sparse) {
    // B and C may be sparse too, and then only the traffic tells their sizes.
    const double rounds = real(report.round_seconds.size());
    double sent = real(report.bytes_to_workers);
    for (const Report::Worker& worker : report.workers) sent -= real(worker.share_bytes);
    operand = std::clamp(sent / rounds / real(stand_in.workers), 0.0, operand);
    result = std::min(result, real(report.bytes_from_workers) / rounds);
  }
  stand_in.magnification = {job.bytes / real(left.source->entries() * bytes_per_entry(a)),
                            operand / (element * real(b.rows * b.cols)),
                            result / (element * real(a.rows * b.cols))};
  stand_in.operand_bytes = operand;
  stand_in.workload = product_workload(std::move(left), generate("B", b), {}, stand_in.rounds);
}

// How finely the data is cut depends on its entries for each feature, so the rows keep that ratio.
void make_fit(StandIn& stand_in, const Report& report) {
  constexpr std::size_t features = 15;
  const JobSize& job = *report.job;
  const std::size_t rows =
      std::clamp(job.entries / job.columns, std::max<std::size_t>(2, stand_in.workers),
                 256 * stand_in.workers);
  const double model = (real(job.columns) + 1) * real(job.outputs) / (features + 1);
  stand_in.magnification = {job.bytes / real(sizeof(double) * rows * features), model, model};
  stand_in.operand_bytes = model * sizeof(double) * (features + 1);
  stand_in.workload = training_workload(generated_examples(rows, features),
                                        {.solver = "sgd",
                                         .steps = static_cast<int>(stand_in.rounds),
                                         .batch = TrainOptions::all_rows,
                                         .learning_rate = 0.01},
                                        0);
}

/// The mean useful work of a round. A fit's rounds on a sample of the rows have less than a whole.
double mean_round_flops(const Report& report) {
  double useful = 0;
  for (const Report::Worker& worker : report.workers) useful += worker.useful_flops;
  const double mean = useful / real(report.round_seconds.size());
  const double whole = report.job->round_flops;
  const bool is_exact_fit =
      report.job->command == "train" && find_scheme(report.scheme, Purpose::train).training.exact;
  return is_exact_fit && mean > 0 ? std::clamp(mean, whole / 16, whole) : whole;
}

}  // namespace

StandIn::StandIn(const Report& report)
    : purpose(job_of(report).command == "matmul" ? Purpose::matmul : Purpose::train),
      workers(workers_of(report)),
      rounds(std::min(report.round_seconds.size(), std::clamp<std::size_t>(800 / workers, 4, 64))) {
  purpose == Purpose::matmul ? make_product(*this, report) : make_fit(*this, report);
  pace = reference_speed(report) * workload->facts().round_flops / mean_round_flops(report);
  slowdown = [replay = replay_speeds(report), recorded = report.round_seconds.size(),
              played = rounds](WorkerId worker, std::size_t round) {
    return replay(worker, ((2 * round) + 1) * recorded / (2 * played));
  };
}

}  // namespace firstk::lab
