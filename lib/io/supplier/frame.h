#pragma once

#include "lib/io/labelled_data.h"
#include "lib/io/supplier/supplier.h"

namespace firstk {

/// Sets the features of `data` from the TypedColumns of a data frame, which are categories if they
/// are "ordered", or are text without numbers. It sets the roles in the layout too, and without a
/// model the levels. Throws InputError.
void read_frame(Fields columns, std::size_t rows, const DataLayout* model, LabelledData& data);

}  // namespace firstk
