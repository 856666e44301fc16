#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/dialect_options.h"
#include "firstk/dataset.h"
#include "firstk/metrics.h"

namespace firstk::cli {

/// The options of every command that reads labelled data.
struct DataArguments {
  std::string path;
  ReadOptions read;
  /// Each may list several columns.
  std::vector<std::string> ignore;
  DialectArguments dialect;

  [[nodiscard]] ReadOptions read_options() const;
  [[nodiscard]] bool any_option() const {
    return !ignore.empty() || !read.label.empty() || !read.labels.empty() ||
           !read.weights.empty() || read.drop_missing || dialect.any();
  }
};

void add_data_options(std::vector<Option>& options, DataArguments& arguments);

/// Passes on what the reader guessed, and what it warns of.
void log_reading(Console& console, const Dataset& data);

/// Such as "on 270 rows of heart_scale: accuracy 0.848".
void log_metrics(Console& console, const Dataset& data, const Metrics& metrics);

}  // namespace firstk::cli
