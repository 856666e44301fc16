#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "firstk/data_format.h"

namespace firstk {

/// What the options and Excel's first line, such as sep=; say of a table. The rest is detected.
struct Dialect {
  /// Throws InputError for a value that means nothing.
  Dialect(const ReadOptions& options, std::string_view text);

  /// The text without the lines to skip, and without that first line.
  [[nodiscard]] std::string_view without_preamble(std::string_view text) const;

  /// ' ' stands for runs of spaces and tabs.
  std::optional<char> separator;
  std::optional<char> decimal_mark;
  std::optional<bool> header;
  std::optional<std::size_t> skip_lines;
};

/// Such as "commas".
std::string name_of_separator(char separator);

enum class DataFormat : std::uint8_t { table, libsvm, matrix, parquet };

/// Throws InputError for an option that a file of this format would ignore.
void refuse_idle_options(const std::string& name, const ReadOptions& options, DataFormat format);

}  // namespace firstk
