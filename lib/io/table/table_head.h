#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/common/text_file.h"
#include "lib/io/labelled_data.h"
#include "lib/io/table/dialect.h"
#include "lib/io/table/table_sample.h"

namespace firstk {

/// What the top of a table says about all of it.
struct TableHead {
  char separator = ',';
  char decimal_mark = '.';
  /// Empty without a header.
  std::vector<std::string> names;
  /// For each column: a number if the first rows have any there, else text if they have any.
  std::vector<FieldKind> kinds;
  /// In the header, or else in the first row.
  const char* place = nullptr;
  /// The rows of data: a piece of text for each part of the file.
  std::vector<std::string_view> body;

  [[nodiscard]] std::size_t width() const { return kinds.size(); }
  /// Whether a row that starts so is a comment. In a column of text, "# 1" could be a value.
  [[nodiscard]] bool is_comment(std::string_view first_field) const {
    return kinds.front() == FieldKind::number && starts_comment(first_field);
  }
  /// Such as "column 3 (age)".
  [[nodiscard]] std::string describe(std::size_t column) const;
  /// The name or number by which an option can refer to the column.
  [[nodiscard]] std::string option_value(std::size_t column) const;
};

/// Detects what the dialect leaves open, and notes them in `data`.
/// `known_names` are expected in a header, if there is one. Throws InputError.
TableHead read_table_head(const TextFile& file, const Dialect& dialect,
                          std::span<const std::string> known_names, LabelledData& data);

}  // namespace firstk
