#include "master/jobs/train/train.h"

#include <memory>

#include "cli/code_file.h"
#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/job.h"
#include "cli/training_input.h"
#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/input_paths.h"
#include "lib/model/liblinear_file.h"
#include "lib/model/loss.h"
#include "lib/model/model_summary.h"
#include "master/api/dataset_content.h"
#include "master/jobs/train/method.h"

namespace firstk::cli {
namespace {

struct TrainArguments {
  DataArguments data;
  TrainOptions train;
  std::string read_on;
  std::string validate;
  std::string validate_labels;
  JobArguments job;
};

Dataset read_held_out(const TrainArguments& arguments, const TrainingInput& training) {
  Model like;
  like.layout = training.layout();
  like.weights.resize(0, static_cast<Eigen::Index>(training.shape().cols));
  ReadOptions options = arguments.data.dialect.applied_to({});
  options.labels = arguments.validate_labels;
  options.drop_missing = arguments.data.read.drop_missing;
  Dataset held_out = Dataset::read_for(like, arguments.validate, options);
  if (content_of(held_out).labels.values.empty()) {
    fail<InputError>("{} has no labels to validate on; give them with --validate-labels",
                     arguments.validate);
  }
  return held_out;
}

/// Shows the objective and the latest held-out metrics beside the progress bar. Without a
/// terminal, it prints them about once a second.
std::function<void(const TrainProgress&)> step_printer(Console& console, LogLevel level) {
  return [&console, level, held_out = std::string(),
          next_line = Time{0}](const TrainProgress& progress) mutable {
    if (progress.validation) held_out = "; held out: " + progress.validation->text();
    const std::string text =
        fmt::format("step {}: objective {:.8g}{}", progress.step, progress.objective, held_out);
    console.set_note(text);
    if (console.shows_progress() || steady_time() < next_line) return;
    next_line = steady_time() + 1;
    console.log(level, text);
  };
}

std::string outcome_of(const Shape& data, const Trained& trained) {
  std::string text = fmt::format(
      "{} model of {} rows and {} features, with {}{}, objective {:.10g}, {}",
      describe_loss(trained.model), data.rows, data.cols, describe_penalties(trained.model),
      trained.model.path.empty() ? "" : " by cross-validation", trained.objective,
      trained.converged ? "converged," : "not converged,");
  if (trained.recovered_fraction.value_or(1) < 1) {
    text += fmt::format(" {:.1f}% of the gradient recovered,", 100 * *trained.recovered_fraction);
  }
  return text;
}

// Before the fit, so that it is not lost.
void check_export(Console& console, TrainingInput& data, const TrainOptions& options) {
  const EncodedLabels labels = data.encode(options.loss);
  require_liblinear(labels.loss, data.layout());
  liblinear_labels(labels.classes);
  if (data.layout().format == "libsvm" && data.layout().index_base == 0) {
    console.log(
        LogLevel::warning,
        "LIBLINEAR counts features from 1, so add 1 to the indices in the files that it gets");
  }
}

void run_train_command(TrainArguments& arguments) {
  count_workers_by(arguments.train.code, arguments.job.cluster);
  if (arguments.validate.empty() && !arguments.validate_labels.empty()) {
    fail<InputError>("--validate-labels has no effect without --validate; give both or neither");
  }
  TrainOptions options = arguments.train;
  Job job(arguments.job, options.checkpoint);
  choose_method(options, job.settings());
  const Reader reader = reader_of(arguments.data.path, arguments.read_on);
  if (reader == Reader::master) resolve_input(arguments.data.path);
  if (!arguments.validate.empty()) resolve_input(arguments.validate);

  Session& session = job.start();
  Time start = session.now();
  auto data = std::make_unique<TrainingInput>(
      session, job.console(), arguments.data, reader,
      function_of(options.loss.value_or(Loss::squared), options.tweedie_power).label_range());
  if (const FeatureMap map(data->layout()); map.has_categories())
    job.console().log(LogLevel::info, "categorical: " + map.describe_categories());
  if (job.exports()) check_export(job.console(), *data, options);
  std::optional<Dataset> held_out;
  if (!arguments.validate.empty()) {
    options.validate = &held_out.emplace(read_held_out(arguments, *data));
    log_reading(job.console(), content_of(*held_out));
  }
  session.record_phase(Recorder::Phase::read, start);

  options.on_step = step_printer(job.console(), held_out ? LogLevel::info : LogLevel::detail);
  const Trained trained = data->train(session, options);
  const Shape shape = data->shape();
  // It must leave the workers before the job ends its session.
  data.reset();

  start = session.now();
  job.output().write(trained.model.to_json());
  session.record_phase(Recorder::Phase::write, start);
  job.finish(
      outcome_of(shape, trained), [&](Report& report) { trained.add_to(report); },
      job.exports() ? to_liblinear(trained.model) : "");
  if (held_out && trained.validation)
    log_metrics(job.console(), content_of(*held_out), *trained.validation);
}

}  // namespace

Command train_command() {
  const auto arguments = std::make_shared<TrainArguments>();
  std::vector<Option> options{
      {"DATA", "", &arguments->data.path,
       "LIBSVM, a table, Parquet, .npz with X and y, or a matrix with --labels"},
      {"-o,--output", "MODEL", &arguments->job.output, "The model, as JSON [standard output]"},
      {"--export-liblinear", "FILE", &arguments->job.exported,
       "Also write the model for liblinear-predict"},
      {"--validate", "FILE", &arguments->validate, "Show held-out metrics while training"},
      {"--validate-labels", "FILE", &arguments->validate_labels,
       "Its labels, where they have a file of their own"},
  };
  add_options(options, option_table(arguments->train));
  help_of(options, "--scheme") += describe_schemes(Purpose::train);
  options.push_back({"--read-on", "master|workers", &arguments->read_on,
                     "Who opens DATA. Every worker must find it at the same path\n[workers for a "
                     "URL, else master]"});
  add_data_options(options, arguments->data);
  add_job_options(options, arguments->job);
  return {"train", "Fit a linear model",
          "Example:\n  firstk train data.csv --label price -o model.json --workers 8",
          std::move(options), [arguments] { run_train_command(*arguments); }};
}

}  // namespace firstk::cli
