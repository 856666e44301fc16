#pragma once

#include <cstdint>
#include <tuple>

#include "lib/base/bytes.h"

namespace firstk {

/// What a link does with the zeros of a dense block. Leaving them out takes a pass over the block,
/// which pays only on a network.
enum class Zeros : std::uint8_t { sent, left_out };

/// A run of 8-byte words as it crosses the wire: without its zeros, where that is smaller.
struct Words {
  std::uint64_t count = 0;
  /// A bit for each word, which is set unless all of the word's bits are 0. Empty where `values`
  /// has every word.
  Bytes mask;
  Bytes values;
  /// Whether `values` is in the form of short_floats.h.
  bool is_short = false;
  static auto fields(auto& m) { return std::tie(m.count, m.mask, m.values, m.is_short); }

  /// Whether these bytes are whole words, and would shrink by enough to be worth a copy.
  static bool pay_for(const Bytes& whole);
  /// `whole` is aligned to 8, and a multiple of 8 long. The result may share it.
  static Words of(const Bytes& whole);
  /// The same words, and shorter if they are pairs of float32 of like sizes.
  [[nodiscard]] Words shortened() const;
  /// Throws WireError.
  [[nodiscard]] Bytes whole() const;
  [[nodiscard]] std::size_t bytes() const { return mask.size() + values.size(); }
};

}  // namespace firstk
