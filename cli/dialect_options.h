#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"
#include "firstk/data_format.h"

namespace firstk::cli {

/// The options that say how a text is written. Each is given once for all inputs, or once for each,
/// where "auto" leaves it to the reader.
struct DialectArguments {
  /// The values that were given, by the option's id.
  std::map<std::string_view, std::vector<std::string>> given;

  [[nodiscard]] bool any() const;
  [[nodiscard]] bool overrides_a_guess() const;
  /// Sets those fields for one of the inputs. Throws InputError.
  [[nodiscard]] ReadOptions applied_to(ReadOptions options, std::size_t input = 0,
                                       std::size_t inputs = 1) const;
};

void add_dialect_options(std::vector<Option>& options, DialectArguments& arguments);

}  // namespace firstk::cli
