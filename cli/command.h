#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace firstk::cli {

struct Option {
  /// Such as "-o,--output". A name without dashes is a positional argument, required unless it is
  /// in square brackets.
  std::string names;
  /// What the help calls the value. Empty for a flag.
  std::string value_name;
  std::variant<bool*, int*, std::uint64_t*, double*, std::string*, std::optional<int>*,
               std::optional<double>*, std::vector<std::string>*>
      target;
  std::string help;
};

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
};

Command matmul_command();
Command train_command();
Command predict_command();
Command bench_command();
Command bench_matmul_command();
Command bench_train_command();
Command plan_command();
Command worker_command();
Command status_command();

/// Fills the options' targets, and returns the chosen command: null where the user asked for help
/// or the version. Throws InputError.
const Command* parse(std::span<const Command> commands, int argc, char** argv);

}  // namespace firstk::cli
