#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/lab/results.h"

// Everything here is valid UTF-8 whatever bytes the results hold, and ignores the locale.
namespace firstk::lab {

/// For a terminal of 120 columns, grouped by pattern and worker count.
std::string results_table(const Results& results);

/// One row per case. Every job has the same columns; those that do not apply are empty.
std::string results_csv(const Results& results);

/// Each case's summary and runs, without the activity. What is unset or not finite is null.
std::string results_json(const Results& results);

struct Figure {
  /// Such as "time-against-redundancy". Unique, and safe as a file name.
  std::string name;
  /// A whole file, with its own legend and setting.
  std::string svg;
};

/// None where there are no outcomes.
std::vector<Figure> figures(const Results& results);

/// Whether it is the name of a figure that only some sweeps have.
bool is_optional_figure(std::string_view name);

/// One page that needs no other file and no script.
std::string results_html(const Results& results);

}  // namespace firstk::lab
