#pragma once

#include "firstk/dataset.h"
#include "lib/io/labelled_data.h"

namespace firstk {

const LabelledData& content_of(const Dataset& data);

}  // namespace firstk
