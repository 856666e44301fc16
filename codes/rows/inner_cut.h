#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

namespace firstk {

/// The work on a product that is cut along its inner dimension. A unit's first piece is a chunk of
/// the rows of Aᵀ, and its last piece has the same rows of B. For AᵀA, the two are one.
struct InnerCut {
  static constexpr std::string_view kind = "inner";

  /// Of the product, which each unit's result has as one row of float64.
  std::uint64_t entries = 0;
  /// Set where B is the round's operand, and no piece: the row of B at which each chunk starts.
  std::vector<std::uint64_t> first_rows;
  static auto fields(auto& m) { return std::tie(m.entries, m.first_rows); }
};

}  // namespace firstk
