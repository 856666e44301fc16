#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace firstk {

// A has `rows` rows. All three matrices are row-major.

/// The X that minimises ‖A·X − B‖, for an A with no more columns than rows. Where A has no full
/// rank, X is huge or not finite.
std::vector<double> solve_least_squares(std::size_t rows, std::span<const double> a,
                                        std::span<const double> b);

/// Of all X that minimise ‖A·X − B‖ the shortest, for any A.
std::vector<double> solve_minimum_norm(std::size_t rows, std::span<const double> a,
                                       std::span<const double> b);

}  // namespace firstk
