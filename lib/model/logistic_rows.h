#pragma once

#include <span>

namespace firstk {

/// See LossFunction::of_many_rows. Each result is within a few units of its last place.
void logistic_rows(std::span<const double> labels, std::span<double> scores,
                   std::span<double> values);

}  // namespace firstk
