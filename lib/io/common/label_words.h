#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/common/text_file.h"
#include "lib/io/labelled_data.h"

namespace firstk {

/// The labels of a text file as they stand in it, one for each row.
struct LabelWords {
  /// Each points into the file's text, and includes its quotes if it has any.
  std::span<const std::string_view> words;
  /// Where they are in a line, such as "column 3 (y)". For messages.
  std::string part;
  char decimal_mark = '.';
};

/// Whether float64 has this value for more than one whole number.
inline bool may_be_rounded(double value) { return value >= 0x1p53 || value <= -0x1p53; }

/// One spelling for each number, with the digits of a long whole one as the word has them.
std::string exact_spelling(std::string_view word, double value);

/// Decides whether the labels are numbers or text, and gives them values. Throws InputError.
Labels interpret_labels(const TextFile& file, const LabelWords& labels,
                        std::vector<std::string>& warnings);

}  // namespace firstk
