#pragma once

#include "firstk/predict.h"
#include "lib/io/labelled_data.h"

namespace firstk {

/// Throws InputError.
Prediction predict(const Model& model, const LabelledData& data);

}  // namespace firstk
