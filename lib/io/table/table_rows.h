#pragma once

#include <string_view>

#include "lib/base/spool.h"
#include "lib/io/table/table_columns.h"
#include "lib/io/table/table_head.h"
#include "lib/matrix/block.h"

namespace firstk {

/// The body of a table.
struct TableRows {
  /// See Categories.
  Block cells;
  /// Empty where no column has that role. A label is empty where its row has none.
  SpoolVector<std::string_view> labels;
};

/// Sets the features, layout, weights, offsets and dropped rows of `data`, and warns there. Throws
/// InputError.
TableRows parse_table_rows(const TextFile& file, const TableHead& head, const TableColumns& columns,
                           const ReadRequest& request, LabelledData& data);

}  // namespace firstk
