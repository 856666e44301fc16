#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace firstk {

/// How to read a data file. Each field has the meaning of the command-line option of that name.
/// A column is given by its name, or by its number from 1; a name wins over a number.
struct ReadOptions {
  /// The column of labels. By default a table's last.
  std::string label;
  /// A file with one label for each row.
  std::string labels;
  /// Columns to leave out.
  std::vector<std::string> ignore;
  /// Leaves out the rows of a table that lack a value.
  bool drop_missing = false;
  /// A column, or else a file, with a weight for each row.
  std::string weights;
  /// Files whose rows follow those of the first.
  std::vector<std::string> parts;

  // Each of these overrides a guess.
  /// "libsvm" or "table".
  std::string format;
  /// "comma", "semicolon", "tab", "space", or one character.
  std::string separator;
  /// "point" or "comma".
  std::string decimal;
  std::optional<bool> header;
  /// Lines above the header or the first row.
  std::optional<int> skip_lines;
  /// LIBSVM: 0 or 1.
  std::optional<int> index_base;

  /// Of every text that is read, as iconv names it, such as "UTF-16". By default UTF-8.
  std::string encoding;

  /// A table's columns that are added to the score, the second by its logarithm.
  std::string offset;
  std::string exposure;
  /// Columns that are categories although they hold numbers.
  std::vector<std::string> categorical;
  /// Hashes all categories into 2^hash features.
  std::optional<int> hash;

  bool operator==(const ReadOptions&) const = default;
};

/// Where the features were in a training file, so that other files can be read the same way.
struct DataLayout {
  /// "libsvm", "table" or "matrix".
  std::string format = "matrix";
  /// LIBSVM: the index of the first feature.
  std::size_t index_base = 1;
  /// Table: the names of all its columns. Empty where it had no header.
  std::vector<std::string> column_names;
  /// Table: what each column was: "feature", "category", "label", "weight", "offset", "exposure" or
  /// "ignored".
  std::vector<std::string> column_roles;
  /// The levels of each category, unless they are hashed. Each level is a feature, in its column's
  /// place. The empty one stands for a missing value.
  std::vector<std::vector<std::string>> levels;
  /// Above 0 where the categories share 2^hash_bits features, which follow all others.
  int hash_bits = 0;

  bool operator==(const DataLayout&) const = default;
};

}  // namespace firstk
