#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace firstk {

/// The X that minimises ‖A·X − B‖, for an A with `rows` rows and no more columns than that.
/// All three are row-major. Where A has no full rank, X is huge or not finite.
std::vector<double> solve_least_squares(std::size_t rows, std::span<const double> a,
                                        std::span<const double> b);

}  // namespace firstk
