#include "cli/data_options.h"

#include <fmt/format.h>

#include "cli/lists.h"
#include "lib/base/fail.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/labelled_data.h"

namespace firstk::cli {

ReadOptions DataArguments::read_options() const {
  ReadOptions options = dialect.applied_to(read);
  options.ignore = split_lists(read.ignore);
  options.categorical = split_lists(read.categorical);
  if (!read.categorical.empty() && !read.parts.empty() && !names_input(read.parts.front())) {
    fail<InputError>("there is no file {0}; if it is a column, write --categorical {1},{0}",
                     read.parts.front(), read.categorical.back());
  }
  if (!read.ignore.empty() && !read.parts.empty() && !names_input(read.parts.front())) {
    fail<InputError>("there is no file {0}; if it is a column, write --ignore {1},{0}",
                     read.parts.front(), read.ignore.back());
  }
  return options;
}

void add_data_options(std::vector<Option>& options, DataArguments& arguments) {
  options.push_back(
      {"[PARTS]", "", &arguments.read.parts, "Files that go on with DATA. - is standard input"});
  std::vector<OptionRow> rows = option_table(arguments.read);
  std::erase_if(rows, [](const OptionRow& row) { return row.traits.of_each_input; });
  add_options(options, rows);
  add_dialect_options(options, arguments.dialect);
}

void log_reading(Console& console, const LabelledData& data) {
  for (const std::string& guess : data.guesses) console.log(LogLevel::detail, guess);
  for (const std::string& warning : data.warnings) console.log(LogLevel::warning, warning);
}

void log_metrics(Console& console, const LabelledData& data, const Metrics& metrics) {
  const std::string& name = data.name;
  if (metrics.unknown_labels > 0) {
    console.log(
        LogLevel::warning,
        fmt::format("{} rows of {} have a label {}", metrics.unknown_labels, name,
                    metrics.accuracy
                        ? "that the model does not know, and count as wrong"
                        : "outside the range of the model's loss, so there is no deviance"));
  }
  console.log(LogLevel::info,
              fmt::format("on {} rows of {}: {}", metrics.rows, name, metrics.text()));
}

}  // namespace firstk::cli
