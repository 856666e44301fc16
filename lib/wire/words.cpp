#include "lib/wire/words.h"

#include <algorithm>
#include <bit>

#include "lib/wire/short_floats.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

constexpr std::size_t bits_in_word = 64;

std::size_t mask_words(std::size_t count) { return (count + bits_in_word - 1) / bits_in_word; }

}  // namespace

bool Words::pay_for(const Bytes& whole) {
  constexpr std::size_t word = sizeof(std::uint64_t);
  constexpr std::size_t fewest_bytes = 1024;
  // Each link makes its own copy, where all would otherwise share one operand.
  constexpr std::size_t largest_copy = std::size_t{4} << 20U;
  if (whole.size() < fewest_bytes || whole.size() % word != 0 ||
      reinterpret_cast<std::uintptr_t>(whole.data()) % word != 0)
    return false;
  const auto all = whole.as<std::uint64_t>();
  const std::size_t most_kept = std::min(all.size() - (all.size() / 16), largest_copy / word);
  std::size_t kept = 0;
  for (std::size_t first = 0; first < all.size() && kept < most_kept; first += most_kept) {
    const auto run = all.subspan(first, std::min(most_kept, all.size() - first));
    kept += run.size() - static_cast<std::size_t>(std::ranges::count(run, 0U));
  }
  return kept < most_kept;
}

Words Words::of(const Bytes& whole) {
  const auto all = whole.as<std::uint64_t>();
  const auto zeros = static_cast<std::size_t>(std::ranges::count(all, 0U));
  if (zeros <= mask_words(all.size())) return {all.size(), {}, whole};
  std::vector<std::uint64_t> bits(mask_words(all.size()));
  std::vector<std::uint64_t> others;
  others.reserve(all.size() - zeros);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] == 0) continue;
    bits[i / bits_in_word] |= std::uint64_t{1} << (i % bits_in_word);
    others.push_back(all[i]);
  }
  return {all.size(), Bytes::adopt(std::move(bits)), Bytes::adopt(std::move(others))};
}

Words Words::shortened() const {
  const std::optional<Bytes> short_form = is_short ? std::nullopt : shorten_floats(values);
  return short_form ? Words{count, mask, *short_form, true} : *this;
}

Bytes Words::whole() const {
  Bytes plain = is_short ? restore_floats(values) : values;
  const auto bits = mask.as<std::uint64_t>();
  const auto others = plain.as<std::uint64_t>();
  if (mask.size() == 0 && others.size() == count && others.size_bytes() == plain.size())
    return plain;
  const auto malformed = [] { return WireError("a message holds a malformed vector"); };
  if (count > bits.size() * bits_in_word) throw malformed();
  std::vector<std::uint64_t> all(count);
  std::size_t taken = 0;
  for (std::size_t index = 0; index < bits.size(); ++index) {
    for (std::uint64_t left = bits[index]; left != 0; left &= left - 1) {
      const std::size_t position =
          (index * bits_in_word) + static_cast<std::size_t>(std::countr_zero(left));
      if (position >= count || taken == others.size()) throw malformed();
      all[position] = others[taken++];
    }
  }
  return Bytes::adopt(std::move(all));
}

}  // namespace firstk
