#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "cli/data_options.h"
#include "cli/lists.h"
#include "cli/output.h"
#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/text.h"
#include "lib/io/table/csv_writer.h"
#include "lib/model/loss.h"
#include "lib/model/predict.h"

namespace firstk::cli {
namespace {

struct PredictArguments {
  std::string model;
  DataArguments data;
  std::string output;
  std::vector<std::string> keep;
  bool scores = false;
  bool probabilities = false;
  bool quiet = false;
  bool verbose = false;
};

/// Turns predictions into lines. With kept columns, they are CSV under a header, and a row that was
/// dropped has its line too.
class PredictionText {
 public:
  PredictionText(const PredictArguments& arguments, const Model& model, const LabelledData& data)
      : arguments_(arguments), model_(model), dropped_(data.dropped), kept_(as_text(data.kept)) {
    const std::string name = lower_case(arguments.output);
    const bool is_csv = keeps() || name.ends_with(".csv") || name.ends_with(".tsv");
    if (arguments.scores || arguments.probabilities) return;
    // A label is also quoted where it would break the one row for each line.
    for (const std::string& label : model.classes) {
      const bool has_lines = label.find_first_of("\r\n") != std::string::npos;
      labels_.push_back(has_lines ? csv_quoted(label) : label);
      if (is_csv) labels_.back() = csv_field(label);
    }
  }

  std::string header() {
    if (!keeps()) return {};
    std::string text = next_kept();
    const std::string name = arguments_.probabilities ? "probability" : "score";
    for (std::size_t k = 0; width() > 1 && k < width(); ++k)
      text += (k == 0 ? "" : ",") + csv_field(name + " of " + model_.classes[k]);
    if (width() == 1) text += arguments_.scores ? "score" : "prediction";
    return text + '\n' + dropped_rows();
  }

  std::string of_piece(const Prediction& piece) {
    std::string text;
    for (Eigen::Index row = 0; row < piece.scores.rows(); ++row) {
      if (keeps()) text += next_kept();
      if (!labels_.empty()) text += labels_[piece.classes[row]];
      for (std::size_t k = 0; labels_.empty() && k < width(); ++k)
        fmt::format_to(std::back_inserter(text), "{}{}", k == 0 ? "" : ",", number(piece, row, k));
      text += '\n';
      ++row_;
      if (keeps()) text += dropped_rows();
    }
    return text;
  }

 private:
  [[nodiscard]] bool keeps() const { return !arguments_.keep.empty(); }
  [[nodiscard]] std::size_t width() const {
    if (arguments_.probabilities) return model_.classes.size();
    return arguments_.scores ? static_cast<std::size_t>(model_.weights.rows()) : 1;
  }
  [[nodiscard]] double number(const Prediction& piece, Eigen::Index row, Eigen::Index k) const {
    if (arguments_.probabilities) return piece.probabilities(row, k);
    return arguments_.scores ? piece.scores(row, k) : piece.means(row);
  }

  std::string next_kept() {
    const std::string_view line = kept_.substr(0, kept_.find('\0'));
    kept_.remove_prefix(line.size() + 1);
    return std::string(line) + ',';
  }

  std::string dropped_rows() {
    std::string text;
    for (; row_ < dropped_.size() && dropped_[row_]; ++row_)
      text += next_kept() + std::string(width() - 1, ',') + '\n';
    return text;
  }

  const PredictArguments& arguments_;
  const Model& model_;
  const std::vector<bool>& dropped_;
  std::string_view kept_;
  /// What to write for each class. Without any, it writes numbers.
  std::vector<std::string> labels_;
  /// The next one of the file.
  std::size_t row_ = 0;
};

// Text under such a name would only fail in whatever reads it.
void refuse_binary_name(const std::string& path) {
  for (const std::string_view extension : {".npy", ".npz", ".mtx", ".parquet"}) {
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
  refuse_binary_name(arguments.output);
  OutputFile output = open_output(arguments.output);
  const Model model = Model::load(arguments.model);
  if (arguments.probabilities && !function_of(model.loss).gives_probabilities) {
    fail<InputError>(
        "a {} model gives no probabilities; use --scores, or train with --loss logistic",
        name_of(model.loss));
  }
  const LabelledData data = with_unchanged_inputs([&] {
    return read_data_like(arguments.data.path, arguments.data.read_options(), model.layout,
                          static_cast<std::size_t>(model.weights.cols()),
                          split_lists(arguments.keep));
  });
  log_reading(console, data);
  PredictionText text(arguments, model, data);
  output.write(text.header());
  const std::optional<Metrics> metrics = with_unchanged_inputs([&] {
    return predict_in_pieces(model, data, [&](const Prediction& piece) {
      // What has gone to standard output cannot be taken back.
      require_unchanged_inputs();
      output.write(text.of_piece(piece));
    });
  });
  output.commit();
  if (metrics) log_metrics(console, data, *metrics);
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
      {"--keep", "A,B,...", &arguments->keep,
       "Copy these columns beside the predictions, under a header"},
  };
  add_data_options(options, arguments->data);
  std::erase_if(options, [](const Option& each) {
    return each.names == "--categorical" || each.names == "--hash";
  });
  options.push_back({"--quiet", "", &arguments->quiet, "Print no metrics"});
  options.push_back({"--verbose", "", &arguments->verbose, "Say how the data was read"});
  return {"predict", "Apply a model, and measure it where the data has labels",
          "Example:\n  firstk predict model.json test.csv -o predictions.txt", std::move(options),
          [arguments] { run_predict_command(*arguments); }};
}

}  // namespace firstk::cli
