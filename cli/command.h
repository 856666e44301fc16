#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>
#include "master/option_table.h"

namespace firstk::cli {

struct Option {
  /// Such as "-o,--output". A name without dashes is a positional argument, required unless it is
  /// in square brackets. CLI11 refuses a name with a colon.
  std::string names;
  /// What the help calls the value. Empty for a flag.
  std::string value_name;
  OptionField target;
  std::string help;

  [[nodiscard]] bool is_optional_positional() const { return names.starts_with('['); }
  /// The names without their square brackets.
  [[nodiscard]] std::string bare_names() const {
    return is_optional_positional() ? names.substr(1, names.size() - 2) : names;
  }
};

/// Adds the rows of the library's table that have help, apart from those with these ids.
void add_options(std::vector<Option>& options, const std::vector<OptionRow>& rows,
                 std::initializer_list<std::string_view> except = {});

/// The help of an option that has been added, to change.
std::string& help_of(std::vector<Option>& options, std::string_view name);

/// A subcommand as plain data. Only the parser includes CLI11, which is slow to compile.
struct Command {
  /// Two words make it one of a group, which must come before it as a command without `run`.
  std::string name;
  std::string summary;
  /// Ends the help.
  std::string footer;
  /// Their targets belong to `run`.
  std::vector<Option> options;
  std::function<void()> run;

  /// Whether its last word may come next after `start`, which is empty or a group's name and a
  /// space.
  [[nodiscard]] bool follows(const std::string& start) const {
    return name.starts_with(start) && name.find(' ', start.size()) == std::string::npos;
  }
};

Command matmul_command();
Command train_command();
Command predict_command();
Command show_command();
Command bench_command();
Command bench_matmul_command();
Command bench_train_command();
Command plan_command();
Command worker_command();
Command status_command();

/// Converts a value as `parse` does, for an option that is no flag. Throws InputError.
void store_value(const Option& option, const std::string& text);

/// Fills the options' targets, and returns the chosen command: null where the user asked for help
/// or the version. Throws InputError.
const Command* parse(std::span<const Command> commands, int argc, char** argv);

}  // namespace firstk::cli
