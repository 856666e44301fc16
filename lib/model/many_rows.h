#pragma once

#include <span>

namespace firstk {

// See LossFunction::of_many_rows.

void logistic_rows(std::span<const double> labels, std::span<double> scores,
                   std::span<double> values);
void poisson_rows(std::span<const double> labels, std::span<double> scores,
                  std::span<double> values);

}  // namespace firstk
