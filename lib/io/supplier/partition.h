#pragma once

#include "lib/io/labelled_data.h"

namespace firstk {

/// One partition of a Dask or Ray collection, which the supplier knows by `handle`. The features
/// are not checked for NaN. Throws what `ask_supplier` does.
LabelledData read_partition(const std::string& name, const std::string& handle);

}  // namespace firstk
