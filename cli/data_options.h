#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/dialect_options.h"
#include "firstk/dataset.h"
#include "firstk/metrics.h"
#include "lib/io/labelled_data.h"

namespace firstk::cli {

/// The options of every command that reads labelled data.
struct DataArguments {
  std::string path;
  /// Each entry of `ignore` may list several columns.
  ReadOptions read;
  DialectArguments dialect;

  [[nodiscard]] ReadOptions read_options() const;
  [[nodiscard]] bool any_option() const {
    return read != ReadOptions{.parts = read.parts} || dialect.any();
  }
};

void add_data_options(std::vector<Option>& options, DataArguments& arguments);

/// Passes on what the reader guessed, and what it warns of.
void log_reading(Console& console, const LabelledData& data);

/// Such as "on 270 rows of heart_scale: accuracy 0.848".
void log_metrics(Console& console, const LabelledData& data, const Metrics& metrics);

}  // namespace firstk::cli
