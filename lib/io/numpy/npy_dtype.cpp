#include "lib/io/numpy/npy_dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <optional>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

// Any byte is a valid Boolean, unlike a bool.
struct Boolean {
  std::uint8_t byte;

  explicit operator std::int64_t() const { return byte != 0 ? 1 : 0; }
};

// IEEE binary16: a sign, 5 bits of exponent with bias 15, and 10 bits of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const std::uint32_t exponent = (bits & 0x7c00U) >> 10U;
    const std::uint32_t fraction = bits & 0x3ffU;
    const std::uint32_t rebiased = exponent == 31 ? 255 : exponent - 15 + 127;
    const float magnitude = exponent == 0
                                ? static_cast<float>(fraction) * 0x1p-24F
                                : std::bit_cast<float>((rebiased << 23U) | (fraction << 13U));
    return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
  }
};

template <class Item, class T, std::size_t Size, bool Swapped>
void load_items(const std::byte* items, std::size_t count, std::byte* elements) {
  for (std::size_t i = 0; i < count; ++i) {
    std::array<std::byte, sizeof(Item)> bytes{};
    std::memcpy(bytes.data(), items + (i * Size), Size);
    if constexpr (Swapped) std::reverse(bytes.begin(), bytes.begin() + Size);
    Item item{};
    std::memcpy(&item, bytes.data(), sizeof(Item));
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, not a character.
    const auto value = static_cast<T>(item);
    std::memcpy(elements + (i * sizeof(T)), &value, sizeof(T));
  }
}

template <class Item, class T = std::int64_t, std::size_t Size = sizeof(Item)>
NpyDtype dtype_of(bool swapped) {
  if (swapped) return {element_of<T>, Size, load_items<Item, T, Size, true>};
  if (std::is_same_v<Item, T>) return {element_of<T>, Size};
  return {element_of<T>, Size, load_items<Item, T, Size, false>};
}

std::optional<NpyDtype> find_numeric(std::string_view code, bool swapped) {
  if (code == "f2") return dtype_of<Half, float>(swapped);
  if (code == "f4") return dtype_of<float, float>(swapped);
  if (code == "f8") return dtype_of<double, double>(swapped);
  // The file does not say whose long double it holds. Like NumPy, take it for this machine's.
  if constexpr (sizeof(long double) == 16) {
    constexpr bool x87 = std::numeric_limits<long double>::digits == 64;
    if (code == "f12" && x87) return dtype_of<long double, double, 12>(swapped);
    if (code == "f16") return dtype_of<long double, double>(swapped);
  }
  if (code == "b1" || code == "?") return dtype_of<Boolean>(false);
  if (code == "i1") return dtype_of<std::int8_t>(false);
  if (code == "u1") return dtype_of<std::uint8_t>(false);
  if (code == "i2") return dtype_of<std::int16_t>(swapped);
  if (code == "u2") return dtype_of<std::uint16_t>(swapped);
  if (code == "i4") return dtype_of<std::int32_t>(swapped);
  if (code == "u4") return dtype_of<std::uint32_t>(swapped);
  if (code == "i8" || code == "u8") return dtype_of<std::int64_t>(swapped);
  return std::nullopt;
}

std::string why_refused(std::string_view code) {
  switch (code.empty() ? ' ' : code.front()) {
    case 'c':
      return "complex numbers are not supported; save the real and imaginary parts separately";
    case 'O':
      return "pickled objects are never loaded; save a numeric array, as from astype(float)";
    case 'S':
    case 'U':
    case 'a':
      return spell_options(
          "strings are not supported; convert them with astype(float), or save text labels one to "
          "a line, for @labels");
    case 'V':
      return "structured or raw items are not supported; save a numeric array";
    case 'M':
    case 'm':
      return "dates and durations are not supported; convert them with astype('int64')";
    default:
      return "this type is unknown; save a real, integer or bool array";
  }
}

}  // namespace

NpyDtype find_npy_dtype(const std::string& path, std::string_view name) {
  const bool swapped = name.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  const std::string_view code = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
  std::optional<NpyDtype> dtype = find_numeric(code, swapped);
  if (!dtype) fail<InputError>("{}: dtype {}: {}", path, excerpt(name), why_refused(code));
  dtype->may_wrap = code == "u8";
  dtype->boolean = code == "b1" || code == "?";
  return *dtype;
}

}  // namespace firstk
