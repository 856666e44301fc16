#pragma once

#include "lib/io/common/content.h"
#include "lib/io/labelled_data.h"

namespace firstk {

// A side file has one value for each row of a data file, dropped ones included: a vector in a
// matrix file, or a text with one value on each line. Both functions throw InputError.

void read_labels(InputParts parts, LabelRange range, LabelledData& data);
void read_weights(InputParts parts, LabelledData& data);

}  // namespace firstk
