#include "firstk/predict.h"

#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/output.h"
#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/io/table/csv_writer.h"
#include "lib/model/loss.h"

namespace firstk::cli {
namespace {

struct PredictArguments {
  std::string model;
  DataArguments data;
  std::string output;
  bool scores = false;
  bool probabilities = false;
  bool quiet = false;
  bool verbose = false;
};

// A label is quoted where it would break the one row for each line, and in a file named as CSV.
std::vector<std::string> lines_for(std::vector<std::string> classes, const std::string& output) {
  const std::string name = lower_case(output);
  for (std::string& label : classes) {
    if (name.ends_with(".csv") || name.ends_with(".tsv")) {
      label = csv_field(label);
    } else if (label.find_first_of("\r\n") != std::string::npos) {
      label = csv_quoted(label);
    }
  }
  return classes;
}

void write_rows(OutputFile& output, Eigen::Index rows,
                const std::function<void(Eigen::Index, std::string&)>& append_row) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 20U;
  std::string text;
  for (Eigen::Index row = 0; row < rows; ++row) {
    append_row(row, text);
    text += '\n';
    if (text.size() >= piece_bytes) output.write(std::exchange(text, {}));
  }
  output.write(text);
}

void write_prediction(OutputFile& output, const PredictArguments& arguments, const Model& model,
                      const Prediction& prediction) {
  const bool labels =
      !arguments.scores && !arguments.probabilities && function_of(model.loss).has_classes();
  const PlainMatrix& numbers =
      arguments.probabilities ? prediction.probabilities : prediction.scores;
  const std::vector<std::string> lines = lines_for(model.classes, arguments.output);
  write_rows(output, numbers.rows(), [&](Eigen::Index row, std::string& text) {
    if (labels) text += lines[prediction.classes[row]];
    for (Eigen::Index k = 0; !labels && k < numbers.cols(); ++k) {
      fmt::format_to(std::back_inserter(text), "{}{}", k == 0 ? "" : ",", numbers(row, k));
    }
  });
}

// Such a name selects a format in matmul, and text under it would only fail in whatever reads it.
void refuse_matrix_name(const std::string& path) {
  for (const std::string_view extension : {".npy", ".npz", ".mtx"}) {
    if (!lower_case(path).ends_with(extension)) continue;
    fail<InputError>("{}: predict writes text, not {}; end the name with .txt or .csv", path,
                     extension);
  }
}

void run_predict_command(const PredictArguments& arguments) {
  Console console(arguments.quiet, arguments.verbose);
  if (arguments.scores && arguments.probabilities) {
    fail<InputError>("--scores and --probabilities both choose the output; leave one out");
  }
  refuse_matrix_name(arguments.output);
  OutputFile output = open_output(arguments.output);
  const Model model = Model::load(arguments.model);
  if (arguments.probabilities && !function_of(model.loss).gives_probabilities) {
    fail<InputError>(
        "a {} model gives no probabilities; use --scores, or train with --loss logistic",
        name_of(model.loss));
  }
  const Dataset data = Dataset::read_for(model, arguments.data.path, arguments.data.read_options());
  log_reading(console, data);
  const Prediction prediction = predict(model, data);
  write_prediction(output, arguments, model, prediction);
  output.commit();
  if (prediction.metrics) log_metrics(console, data, *prediction.metrics);
}

}  // namespace

Command predict_command() {
  const auto arguments = std::make_shared<PredictArguments>();
  std::vector<Option> options{
      {"MODEL", "", &arguments->model, "What firstk train wrote"},
      {"DATA", "", &arguments->data.path, "Rows like the training data's, with or without labels"},
      {"-o,--output", "FILE", &arguments->output, "One line for each row [standard output]"},
      {"--scores", "", &arguments->scores, "Print each row's scores"},
      {"--probabilities", "", &arguments->probabilities,
       "Print the probability of each class, in the model's order"},
  };
  add_data_options(options, arguments->data);
  options.push_back({"--quiet", "", &arguments->quiet, "Print no metrics"});
  options.push_back({"--verbose", "", &arguments->verbose, "Say how the data was read"});
  return {"predict", "Apply a model, and measure it where the data has labels",
          "Example:\n  firstk predict model.json test.csv -o predictions.txt", std::move(options),
          [arguments] { run_predict_command(*arguments); }};
}

}  // namespace firstk::cli
