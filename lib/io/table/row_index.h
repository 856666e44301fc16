#pragma once

#include <functional>

#include "lib/io/table/table_columns.h"

namespace firstk {

/// Rows are often sorted by their label, so a model would learn from their numbers. For a table
/// whose first column is a feature, this warns or throws InputError where that looks like an index.
void check_for_row_index(const std::function<std::string()>& place, const TableHead& head,
                         const TableColumns& columns, const Block& features, LabelledData& data);

}  // namespace firstk
