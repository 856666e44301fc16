#include "lib/wire/short_floats.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>

#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

constexpr std::uint32_t no_code = 7;
constexpr unsigned code_bits = 3;
constexpr std::size_t codes_in_a_group = 8;
constexpr std::size_t low_bytes = 3;
constexpr unsigned low_bits = 24;

/// Where the parts of a short form begin.
struct ShortLayout {
  std::uint64_t count = 0;
  std::size_t common = sizeof count;
  std::size_t codes = common + no_code;
  std::size_t lows = codes + ((count + codes_in_a_group - 1) / codes_in_a_group * code_bits);
  std::size_t rare = lows + (count * low_bytes);
};

std::uint32_t load_low(const std::byte* from) {
  return std::to_integer<std::uint32_t>(from[0]) | (std::to_integer<std::uint32_t>(from[1]) << 8U) |
         (std::to_integer<std::uint32_t>(from[2]) << 16U);
}

}  // namespace

std::optional<Bytes> shorten_floats(const Bytes& floats) {
  constexpr std::size_t sampled = 1024;
  const auto numbers = floats.as<std::uint32_t>();
  std::array<std::size_t, 256> counts{};
  // An odd stride sees both halves of any float64.
  for (std::size_t i = 0; i < numbers.size(); i += (numbers.size() / sampled) | 1U)
    ++counts[numbers[i] >> low_bits];
  std::array<std::uint8_t, 256> tops{};
  std::iota(tops.begin(), tops.end(), 0);
  std::ranges::partial_sort(tops, tops.begin() + no_code, std::greater<>(),
                            [&](std::uint8_t top) { return counts[top]; });
  std::array<std::uint8_t, 256> code_of{};
  code_of.fill(no_code);
  std::size_t coded = 0;
  for (std::uint8_t code = 0; code < no_code; ++code) {
    code_of[tops[code]] = code;
    coded += counts[tops[code]];
  }
  if (5 * coded < 3 * std::reduce(counts.begin(), counts.end())) return std::nullopt;

  const ShortLayout layout{numbers.size()};
  const Buffer buffer(layout.rare + numbers.size() + 1);
  std::byte* const out = buffer.data();
  std::memcpy(out, &layout.count, sizeof layout.count);
  std::memcpy(out + layout.common, tops.data(), no_code);
  std::size_t end = layout.rare;
  for (std::size_t first = 0; first < numbers.size(); first += codes_in_a_group) {
    std::uint32_t codes = 0;
    for (std::size_t i = first; i < std::min(first + codes_in_a_group, numbers.size()); ++i) {
      const std::uint32_t number = numbers[i];
      const std::uint32_t code = code_of[number >> low_bits];
      codes |= code << (code_bits * (i - first));
      std::memcpy(out + layout.lows + (i * low_bytes), &number, low_bytes);
      out[end] = static_cast<std::byte>(number >> low_bits);
      end += code == no_code ? 1 : 0;
    }
    std::memcpy(out + layout.codes + (first / codes_in_a_group * code_bits), &codes, code_bits);
  }
  if (20 * end > 19 * floats.size()) return std::nullopt;
  return buffer.bytes().slice(0, end);
}

Bytes restore_floats(const Bytes& short_form) {
  const auto require = [](bool holds) {
    if (!holds) throw WireError("a message holds a malformed vector");
  };
  const std::byte* const in = short_form.data();
  std::uint64_t count = 0;
  require(short_form.size() >= sizeof count);
  std::memcpy(&count, in, sizeof count);
  const ShortLayout layout{count};
  require(count <= short_form.size() && layout.rare <= short_form.size());
  const Buffer buffer(count * sizeof(std::uint32_t));
  const auto numbers = buffer.as<std::uint32_t>();
  std::size_t next_rare = layout.rare;
  for (std::size_t first = 0; first < count; first += codes_in_a_group) {
    std::uint32_t codes = load_low(in + layout.codes + (first / codes_in_a_group * code_bits));
    for (std::size_t i = first; i < std::min<std::size_t>(first + codes_in_a_group, count); ++i) {
      const std::uint32_t code = codes & no_code;
      codes >>= code_bits;
      const std::size_t top = code == no_code ? next_rare++ : layout.common + code;
      require(top < short_form.size());
      numbers[i] = load_low(in + layout.lows + (i * low_bytes)) |
                   (std::to_integer<std::uint32_t>(in[top]) << low_bits);
    }
  }
  return buffer.bytes();
}

}  // namespace firstk
