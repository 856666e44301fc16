#pragma once

#include <variant>

#include "firstk/data_format.h"
#include "firstk/options.h"
#include "firstk/train_options.h"
#include "lib/base/time.h"

namespace firstk {

struct WorkerOptions;

/// A flag that is on by default, and that the command line spells with "no-".
struct DefaultOn {
  bool* value;
};
/// A number of rows, or "all".
struct BatchField {
  std::optional<int>* rows;
};
/// A split, or "auto".
struct ReencodeField {
  std::optional<Split>* split;
  bool* automatic;
};

/// Where an option's value goes. Each front end converts its own values to these types.
using OptionField = std::variant<bool*, DefaultOn, int*, std::uint64_t*, double*, std::string*,
                                 std::optional<int>*, std::optional<double>*, std::optional<bool>*,
                                 std::vector<std::string>*, std::optional<Loss>*,
                                 std::optional<Split>*, BatchField, ReencodeField, CodeMatrix*>;

/// One row of the table of options, bound to a field of the caller's struct.
struct OptionRow {
  /// The numbers that it takes.
  struct Range {
    double least = -never;
    bool or_equal = true;
    double below = never;
  };
  /// What follows from an option's being set.
  struct Traits {
    /// A checkpoint resumes only under the same number.
    bool defines_job = false;
    bool only_for_sgd = false;
    /// It says how a text is written, so a command with two inputs takes it for each.
    bool of_each_input = false;
  };

  /// Python's keyword. With dashes, it is the command line's flag.
  std::string_view id;
  OptionField field;
  /// These two are for the command's help. An option without help is not on the command line.
  std::string_view value_name;
  std::string_view help;
  Range range;
  Traits traits;

  /// Its value, where that is a number.
  [[nodiscard]] std::optional<double> number() const;
  /// These two are for numbers, words and codes that may be left out.
  [[nodiscard]] bool is_set() const;
  void unset() const;
};

std::vector<OptionRow> option_table(ClusterOptions& options);
std::vector<OptionRow> option_table(MultiplyOptions& options);
std::vector<OptionRow> option_table(DistributeOptions& options);
std::vector<OptionRow> option_table(TrainOptions& options);
std::vector<OptionRow> option_table(ReadOptions& options);
std::vector<OptionRow> option_table(WorkerOptions& options);

/// Throws InputError for a number that is out of its range.
void check_ranges(const std::vector<OptionRow>& rows);

template <class Options>
void check_ranges(Options options) {
  const std::vector<OptionRow> rows = option_table(options);
  check_ranges(rows);
}

}  // namespace firstk
