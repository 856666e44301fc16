#pragma once

#include "lib/io/common/text_file.h"
#include "lib/io/labelled_data.h"

namespace firstk {

struct ParquetHead;

/// What the reader of one format is asked for.
struct ReadRequest {
  ReadOptions options;
  /// Of the model that the data is for. Null for training data.
  const DataLayout* layout = nullptr;
  /// Of that model.
  std::size_t features = 0;
  /// For rows that are read as training data is, but need no labels. A table then has none.
  bool unlabelled = false;
  /// Whether they are a factor of the command's product, which has other options.
  bool of_a_factor = false;
  /// These two are set where the parts are only a section of the input, and describe all of it.
  std::string input_name;
  std::size_t input_bytes = 0;
  /// See TextFile for these two.
  std::size_t rows_of_head = 0;
  bool has_text_labels = false;
  /// Set for a section of a Parquet input.
  const ParquetHead* parquet_head = nullptr;
  /// Where the loss is known already, so that an error can name a label's line.
  LabelRange label_range = LabelRange::any;
  /// Columns in which another section has found numbers, or none has found a value.
  std::vector<std::uint64_t> numeric_columns;
  /// See LabelledData::kept.
  std::vector<std::string> keep;

  /// The columns that the options and the model name.
  [[nodiscard]] std::vector<std::string> named_columns() const;
  [[nodiscard]] bool training() const { return layout == nullptr; }
};

/// Reads LIBSVM or a table, whichever the text is. The readers throw InputError.
LabelledData read_text_data(InputParts parts, const ReadRequest& request);
LabelledData read_table(const TextFile& file, const ReadRequest& request);
LabelledData read_libsvm(const TextFile& file, const ReadRequest& request);

// The steps of read_training_data, which the reader of sections takes one by one.

void check_order_of_parts(const std::string& path, const ReadOptions& options);
/// Reads files of any format, without the files of labels and weights.
LabelledData read_parts(InputParts parts, const ReadRequest& request);
void read_side_files(const ReadOptions& options, LabelRange label_range, LabelledData& data);
void check_training_shape(const std::string& name, const Shape& shape);
/// Adds a warning where rows were dropped, and throws InputError where all were.
void report_dropped_rows(const std::string& place, std::size_t file_rows, std::size_t kept,
                         std::vector<std::string>& warnings);

/// Whether the first lines are more like LIBSVM's than like a table's.
bool is_libsvm(std::string_view text, const ReadRequest& request);

}  // namespace firstk
