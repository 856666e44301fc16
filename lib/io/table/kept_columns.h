#pragma once

#include "lib/io/common/byte_sink.h"
#include "lib/io/table/table_columns.h"

namespace firstk {

/// Makes LabelledData::kept.
class KeptColumns {
 public:
  /// Starts with the header.
  KeptColumns(const TableHead& head, const TableColumns& columns);

  /// Call it for the kept columns of each row in turn.
  void add(std::string text);
  [[nodiscard]] Bytes finish() && { return std::move(sink_).finish(); }

 private:
  std::size_t width_;
  std::size_t cells_ = 0;
  ByteSink sink_;
};

/// The kept columns of a table of text.
Bytes read_kept_columns(const TableHead& head, const TableColumns& columns);

}  // namespace firstk
