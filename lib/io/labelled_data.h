#pragma once

#include <map>
#include <string>
#include <vector>

#include "firstk/data_format.h"
#include "lib/base/label_range.h"
#include "lib/base/spool.h"
#include "lib/io/common/doubts.h"
#include "lib/matrix/row_source.h"

namespace firstk {

struct Labels {
  /// More distinct numbers than this are no classes, and their spellings are not kept.
  static constexpr std::size_t most_classes = 10'000;

  /// One for each row, and finite; in data for a model, NaN where a row has none. Empty where no
  /// row has.
  SpoolVector<double> values;
  /// Whether they are not all numbers that float64 tells apart. A value is then the rank of its
  /// text, sorted by bytes.
  bool text = false;
  /// How each distinct value was first spelled in a text file, such as "+1". Complete for text
  /// labels; empty for labels from a binary file.
  std::map<double, std::string> spellings;
  MixtureEvidence mixture;
  /// Whether they come from a column whose type is text, whatever they spell.
  bool are_strings = false;
};

/// Rows to train on or to predict for.
struct LabelledData {
  /// What errors call it: its path.
  std::string name;
  /// Of any element type. From a text file they are finite; a mapped file is not scanned.
  Source features;
  Labels labels;
  /// One for each row, finite and not negative. Empty where all are 1.
  SpoolVector<double> weights;
  /// For each row of the file, whether --drop-missing left it out. Empty without that option.
  std::vector<bool> dropped;
  DataLayout layout;
  /// What the user should hear of, such as rows that were dropped.
  std::vector<std::string> warnings;
  /// What was detected, for --verbose.
  std::vector<std::string> guesses;
  /// Of a table.
  PointEvidence points;
  /// One for each row, and finite. Empty where all are 0.
  SpoolVector<double> offsets;
  /// The columns that were to be kept, as lines of CSV that each end with a NUL byte: the header,
  /// and then every row of the file.
  Bytes kept;
};

/// Reads LIBSVM, a table (CSV, TSV), or a matrix file with `options.labels`, recognised from the
/// content. There must be labels and at least one row. Throws InputError.
LabelledData read_training_data(const std::string& path, const ReadOptions& options,
                                LabelRange label_range = LabelRange::any);

/// Reads data for a model that was trained on `layout`. The result has exactly `features` columns,
/// in the model's order, and may lack labels. Throws InputError.
LabelledData read_data_like(const std::string& path, const ReadOptions& options,
                            const DataLayout& layout, std::size_t features,
                            std::vector<std::string> keep = {});

}  // namespace firstk
