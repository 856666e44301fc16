#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "firstk/data_format.h"

namespace firstk::cli {

/// The options that say how a text is written. Each is given once for all inputs, or once for each,
/// where "auto" leaves it to the reader.
struct DialectArguments {
  std::vector<std::string> format;
  std::vector<std::string> separator;
  std::vector<std::string> decimal;
  std::vector<std::string> header;
  std::vector<std::string> skip_lines;
  std::vector<std::string> index_base;
  std::vector<std::string> encoding;

  [[nodiscard]] bool any() const { return overrides_a_guess() || !encoding.empty(); }
  [[nodiscard]] bool overrides_a_guess() const;
  /// Sets those fields for one of the inputs. Throws InputError.
  [[nodiscard]] ReadOptions applied_to(ReadOptions options, std::size_t input = 0,
                                       std::size_t inputs = 1) const;
};

void add_dialect_options(std::vector<Option>& options, DialectArguments& arguments);

}  // namespace firstk::cli
