#pragma once

#include <span>
#include <vector>

#include "lib/matrix/block.h"

// Products of a matrix with one vector, by which a master checks and bounds other products.

namespace firstk {

enum class ProbeArithmetic : std::uint8_t {
  real,
  /// With the magnitudes of the matrix's entries.
  magnitudes,
  /// For a matrix of whole numbers: exact, modulo `probe_prime`. A vector has such residues.
  residues,
  last = residues,
};

/// The largest prime below 2^52, so that a double holds each residue.
inline constexpr std::int64_t probe_prime = (std::int64_t{1} << 52U) - 47;

/// block · x. A sparse block may be narrower than x is long.
std::vector<double> probe_right(const Block& block, std::span<const double> x,
                                ProbeArithmetic arithmetic);

/// sum += weightsᵀ · block
void probe_left(std::span<const double> weights, const Block& block, ProbeArithmetic arithmetic,
                std::span<double> sum);

double probe_add(double x, double y, ProbeArithmetic arithmetic);

}  // namespace firstk
