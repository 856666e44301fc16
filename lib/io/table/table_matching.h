#pragma once

#include "lib/io/table/table_columns.h"

namespace firstk {

/// For data that a model predicts for: gives the columns that no option has named the roles and
/// positions that they had in training. It goes by name where both tables have a header, and else
/// by position. Throws InputError.
void match_model_columns(const TableHead& head, const ReadRequest& request, TableColumns& columns,
                         LabelledData& data);

}  // namespace firstk
