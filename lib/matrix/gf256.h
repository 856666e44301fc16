#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lib/matrix/computation.h"

// GF(2^8) with the polynomial 0x11D, on ISA-L. A sum is an exclusive or.

namespace firstk::gf256 {

std::uint8_t times(std::uint8_t a, std::uint8_t b);
std::uint8_t power(std::uint8_t base, std::uint64_t exponent);

/// sum += factor · x
void add_scaled(std::uint8_t factor, std::span<const std::uint8_t> x, std::span<std::uint8_t> sum);

/// a·b for dense blocks of bytes.
std::unique_ptr<Computation> start_product(Block a, Block b);
/// The same in one go.
Block product(Block a, Block b);

/// Some X with A·X = B, if there is one. A has `rows` rows, and all three are row-major.
std::optional<std::vector<std::uint8_t>> solve(std::size_t rows, std::span<const std::uint8_t> a,
                                               std::span<const std::uint8_t> b);

}  // namespace firstk::gf256
