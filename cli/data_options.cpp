#include "cli/data_options.h"

#include <fmt/format.h>

#include "cli/lists.h"
#include "lib/base/fail.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/labelled_data.h"
#include "master/api/dataset_content.h"

namespace firstk::cli {

ReadOptions DataArguments::read_options() const {
  ReadOptions options = dialect.applied_to(read);
  options.ignore = split_lists(ignore);
  if (!ignore.empty() && !read.parts.empty() && !names_input(read.parts.front())) {
    fail<InputError>("there is no file {0}; if it is a column, write --ignore {1},{0}",
                     read.parts.front(), ignore.back());
  }
  return options;
}

void add_data_options(std::vector<Option>& options, DataArguments& arguments) {
  ReadOptions& read = arguments.read;
  options.insert(
      options.end(),
      {
          {"[PARTS]", "", &read.parts, "Files that go on with DATA. - is standard input"},
          {"--label", "NAME|COLUMN", &read.label, "A table's column of labels [the last]"},
          {"--labels", "FILE", &read.labels, "A file with a label for each row"},
          {"--ignore", "A,B,...", &arguments.ignore, "Columns to leave out, by name or number"},
          {"--drop-missing", "", &read.drop_missing, "Leave out the rows that lack a value"},
          {"--weights", "NAME|COLUMN|FILE", &read.weights, "A weight for each row"},
      });
  add_dialect_options(options, arguments.dialect);
}

void log_reading(Console& console, const Dataset& data) {
  for (const std::string& guess : content_of(data).guesses) console.log(LogLevel::detail, guess);
  for (const std::string& warning : data.warnings()) console.log(LogLevel::warning, warning);
}

void log_metrics(Console& console, const Dataset& data, const Metrics& metrics) {
  const std::string& name = content_of(data).name;
  if (metrics.unknown_labels > 0) {
    console.log(LogLevel::warning,
                fmt::format("{} rows of {} have a label that the model does not know, and count as "
                            "wrong",
                            metrics.unknown_labels, name));
  }
  console.log(LogLevel::info,
              fmt::format("on {} rows of {}: {}", metrics.rows, name, metrics.text()));
}

}  // namespace firstk::cli
