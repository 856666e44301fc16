#pragma once

#include <tuple>

#include "lib/io/common/text_data.h"

namespace firstk {

/// The columns of a Parquet input: those of its first part, and then the keys of its folders.
struct ParquetHead {
  std::vector<std::string> names;
  /// "float32", "number", "text", "key", or else Arrow's name for a type that cannot be read.
  std::vector<std::string> types;
  static auto fields(auto& m) { return std::tie(m.names, m.types); }
};

/// A key, as in year=2020, is a column if it differs among the parts, or if an option or the model
/// names it. The index of a pandas frame is none.
ParquetHead read_parquet_head(std::span<const std::string> paths, const ReadRequest& request);

/// Reads only the columns that have a role. Without the request's head, it reads that too.
LabelledData read_parquet(const InputParts& parts, const ReadRequest& request);

}  // namespace firstk
