#pragma once

#include <string>

#include "lib/io/labelled_data.h"
#include "master/jobs/matmul/factor.h"

namespace firstk::lab {

// The same arguments always give the same numbers.

/// Gaussian float64 entries. A sparse one has them in a tenth of each row.
Factor generated_factor(const std::string& name, const Shape& shape);

/// Two classes that a linear model tells apart in most rows, from features that are correlated.
LabelledData generated_examples(std::size_t rows, std::size_t features);

}  // namespace firstk::lab
