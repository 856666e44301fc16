#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "firstk/data_format.h"

namespace firstk {

/// What the options say about a table. What is unset is detected.
struct Dialect {
  /// Throws InputError for a value that means nothing.
  explicit Dialect(const ReadOptions& options);

  /// ' ' stands for runs of spaces and tabs.
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<bool> header;
  std::optional<std::size_t> skip_lines;
};

/// Such as "commas".
std::string name_of_separator(char separator);

enum class DataFormat : std::uint8_t { table, libsvm, matrix };

/// Throws InputError for an option that a file of this format would ignore.
void refuse_idle_options(const std::string& name, const ReadOptions& options, DataFormat format);

}  // namespace firstk
