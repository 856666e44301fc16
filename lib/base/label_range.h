#pragma once

#include <cstdint>
#include <string_view>

namespace firstk {

/// The labels that a loss takes.
enum class LabelRange : std::uint8_t { any, not_negative, positive, last = positive };

constexpr bool is_outside(LabelRange range, double label) {
  return range != LabelRange::any && (label < 0 || (label == 0 && range == LabelRange::positive));
}

/// What an error says after a label that is outside. It names options.
constexpr std::string_view advice_on(LabelRange range) {
  return range == LabelRange::positive
             ? "this loss needs labels above 0, so leave the row out, or give @loss='tweedie' for "
               "amounts that may be 0"
             : "this loss needs labels of 0 or more, so correct it, or choose another @loss";
}

}  // namespace firstk
