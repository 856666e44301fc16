#pragma once

#include "lib/io/common/text_file.h"
#include "lib/io/labelled_data.h"

namespace firstk {

/// What the reader of one format is asked for.
struct ReadRequest {
  ReadOptions options;
  /// Of the model that the data is for. Null for training data.
  const DataLayout* layout = nullptr;
  /// Of that model.
  std::size_t features = 0;
  /// For a factor of a product, which is read as training data is, but has no labels.
  bool unlabelled = false;

  [[nodiscard]] bool training() const { return layout == nullptr; }
};

/// Reads LIBSVM or a table, whichever the text is. The readers throw InputError.
LabelledData read_text_data(InputParts parts, const ReadRequest& request);
LabelledData read_table(const TextFile& file, const ReadRequest& request);
LabelledData read_libsvm(const TextFile& file, const ReadRequest& request);

/// Whether the first lines are more like LIBSVM's than like a table's.
bool is_libsvm(std::string_view text, const ReadRequest& request);

}  // namespace firstk
