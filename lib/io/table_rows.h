#pragma once

#include <cstddef>
#include <string_view>

#include "lib/base/spool.h"
#include "lib/io/table_columns.h"
#include "lib/io/table_head.h"
#include "lib/matrix/block.h"

namespace firstk {

/// The body of a table.
struct TableRows {
  Block features;
  /// Both are empty where no column has that role. A label is empty where its row has none.
  SpoolVector<std::string_view> labels;
  SpoolVector<double> weights;
  /// The rows that lacked a value, counted among all rows, and a place in the first of them.
  SpoolVector<std::size_t> dropped;
  const char* first_dropped = nullptr;
};

/// Throws InputError.
TableRows parse_table_rows(const TextFile& file, const TableHead& head, const TableColumns& columns,
                           bool drop_missing);

}  // namespace firstk
