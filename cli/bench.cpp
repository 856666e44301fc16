#include "bench/lab/generated.h"
#include "cli/data_options.h"
#include "cli/matrix_input.h"
#include "cli/sweep_job.h"
#include "firstk/dataset.h"
#include "lib/base/fail.h"
#include "master/api/dataset_content.h"

namespace firstk::cli {
namespace {

void refuse_size_with_file(const std::string& size, const std::string& path) {
  if (size.empty()) return;
  fail<InputError>("--size has no effect with {}; leave one of them out", path);
}

struct BenchMatmulArguments {
  FactorArguments files;
  std::string size;
  int rounds = 8;
  DistributeOptions options;
  SweepArguments sweep;

  [[nodiscard]] std::pair<Factor, Factor> factors(Console& console, std::size_t workers) const {
    const Input& a = files.a;
    if (a.path.empty()) {
      if (files.any_option())
        fail<InputError>("an option for reading files was given; name A and B");
      const std::vector<std::size_t> sizes =
          size.empty()
              ? std::vector<std::size_t>{std::max<std::size_t>(1440, 24 * workers), 240, 12}
              : parse_size(size, "ROWS,INNER,COLUMNS");
      return {lab::generated_factor("generated A", {sizes[0], sizes[1]}),
              lab::generated_factor("B", {sizes[1], sizes[2]})};
    }
    refuse_size_with_file(size, a.path);
    if (files.b.path.empty()) fail<InputError>("{} needs a B to multiply; give both files", a.path);
    auto [left, right] = files.open(console);
    return {left.load(), right.load()};
  }

  void run() {
    if (rounds < 1) fail<InputError>("--rounds must be at least 1");
    sweep.code_rows = options.code.size();
    run_sweep(sweep, Purpose::matmul, [&](Console& console, std::size_t workers) {
      auto [left, right] = factors(console, workers);
      return lab::product_workload(std::move(left), right, options,
                                   static_cast<std::size_t>(rounds));
    });
  }
};

struct BenchTrainArguments {
  DataArguments data;
  std::string size;
  std::string model;
  std::optional<double> target;
  TrainOptions train;
  SweepArguments sweep;

  [[nodiscard]] LabelledData examples(Console& console, std::size_t workers) const {
    if (data.path.empty()) {
      if (data.any_option()) fail<InputError>("an option for reading DATA was given; name a file");
      const std::vector<std::size_t> sizes =
          size.empty() ? std::vector<std::size_t>{std::max<std::size_t>(3072, 256 * workers), 16}
                       : parse_size(size, "ROWS,FEATURES");
      return lab::generated_examples(sizes[0], sizes[1]);
    }
    refuse_size_with_file(size, data.path);
    const Dataset read = Dataset::read(data.path, data.read_options());
    log_reading(console, content_of(read));
    return content_of(read);
  }

  void run() {
    if (target && !std::isfinite(*target)) fail<InputError>("--target must be a finite objective");
    TrainOptions options = train;
    if (options.solver.empty()) options.solver = "sgd";
    if (options.solver == "sgd" && !options.batch) options.batch = TrainOptions::all_rows;
    options.steps = options.steps.value_or(12);
    // A falling rate serves only to damp the noise of mini-batches.
    if (options.batch == TrainOptions::all_rows && options.schedule.empty())
      options.schedule = "constant";
    // So short a fit would overshoot, and momentum is hard on the schemes with stale gradients.
    if (options.solver == "sgd" && !options.momentum) options.momentum = 0;
    sweep.code_rows = options.code.size();
    sweep.sweeps_replies = sweep.tolerates.empty() && !options.deadline;
    run_sweep(sweep, Purpose::train, [&](Console& console, std::size_t workers) {
      LabelledData rows = examples(console, workers);
      return model.empty()
                 ? lab::training_workload(std::move(rows), options, target)
                 : lab::training_workload(std::move(rows), options, target, model, workers);
    });
  }
};

}  // namespace

Command bench_command() {
  return {"bench", "Sweep schemes, redundancy and straggler patterns",
          "Example:\n  firstk bench matmul -o results"};
}

Command bench_matmul_command() {
  const auto arguments = std::make_shared<BenchMatmulArguments>();
  std::vector<Option> options{
      {"[A]", "", &arguments->files.a.path, "A matrix file [generated]"},
      {"[B]", "", &arguments->files.b.path, "Likewise"},
      {"--size", "ROWS,INNER,COLUMNS", &arguments->size, "Of the generated product [1440,240,12]"},
      {"--rounds", "N", &arguments->rounds, "Products in a run, with A sent once [8]"},
  };
  add_factor_options(options, arguments->files);
  add_sweep_options(options, arguments->sweep, Purpose::matmul);
  add_options(options, option_table(arguments->options), {"scheme", "field"});
  return {"bench matmul", "Time products under every scheme",
          "Example:\n  firstk bench matmul -o results --tolerate 1,2,4 --straggle transient",
          std::move(options), [arguments] { arguments->run(); }};
}

Command bench_train_command() {
  const auto arguments = std::make_shared<BenchTrainArguments>();
  std::vector<Option> options{
      {"[DATA]", "", &arguments->data.path, "As for firstk train [generated]"},
      {"--size", "ROWS,FEATURES", &arguments->size, "Of the generated data [3072,16]"},
      {"--model", "FILE", &arguments->model,
       "A Python file with a model of your own [a linear one]"},
      {"--steps", "N", &arguments->train.steps, "Steps in a run [12]"},
      {"--target", "X", &arguments->target,
       "Time the fits to this objective [that of exact steps, after a third]"},
      {"--wait-for", "W,...", &arguments->sweep.wait_fors,
       "Replies that end a step of is-sgd or is-gc [N/4, N/2 and 3N/4;\n"
       "N - S with --tolerate, and N with --deadline]"},
      {"--placement", "NAME,...", &arguments->sweep.placements,
       "fractional, cyclic, or for is-gc such as hybrid:c1=1,groups=4\n"
       "[fractional where S + 1 divides N, else cyclic]"},
  };
  add_sweep_options(options, arguments->sweep, Purpose::train);
  add_options(options, option_table(arguments->train),
              {"scheme", "steps", "wait_for", "placement", "tol", "epochs", "checkpoint",
               "checkpoint_every", "resume", "cv", "standard_errors"});
  help_of(options, "--solver") = "auto, sgd or admm [sgd]";
  help_of(options, "--batch") = "sgd: rows in a step [all]";
  help_of(options, "--learning-rate") = "sgd: for all cases [for each, the best of five]";
  help_of(options, "--momentum") = "sgd: [0]";
  help_of(options, "--schedule") =
      "sgd: cosine or constant [constant with --batch all, else cosine]";
  add_data_options(options, arguments->data);
  return {"bench train", "Time fits under every scheme",
          "Example:\n  firstk bench train data.csv -o results --simulate --workers 12,48",
          std::move(options), [arguments] { arguments->run(); }};
}

}  // namespace firstk::cli
