#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/model/examples.h"

namespace firstk {

/// How a cross-validation divides the rows.
struct Splits {
  /// 0 where there is no cross-validation.
  std::uint64_t count = 0;
  std::uint64_t seed = 0;
  /// As Examples::splits has them. Where this is empty, each split holds out one fold. Every run of
  /// `count` rows then gives one row to each fold, from a random start, so sorted rows do no harm.
  std::string roles;
  /// Set by `within`: where each range of rows begins and ends.
  std::vector<std::uint64_t> ends;

  /// For Examples::splits.
  [[nodiscard]] Bytes roles_of(std::span<const std::size_t> rows) const;
  /// For just these rows, one range after the other. It has only `all_roles`.
  [[nodiscard]] Splits within(std::span<const RowRange> ranges) const;
  /// Nothing unless it is for so many rows.
  [[nodiscard]] std::optional<Bytes> all_roles(std::size_t rows) const;

  static auto fields(auto& m) { return std::tie(m.count, m.seed, m.roles, m.ends); }
};

/// A worker takes no more.
inline constexpr std::size_t most_splits = 10'000;

}  // namespace firstk
