#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/parse.h"

namespace firstk {

// Nothing here depends on the locale.

/// A character of UTF-8, or a byte that is part of none, whose code is negative.
struct Character {
  std::string_view bytes;
  std::int32_t code = 0;
};

/// Removes it from the text, which must not be empty.
Character take_character(std::string_view& text);

/// Unicode's NFC, which spells each accented letter in one way. Invalid UTF-8 stays as it is.
std::string normalized(std::string_view text);

/// A key under which texts are equal if they differ only in case, width or invisible characters.
std::string folded(std::string_view text);

/// For keywords: only ASCII changes.
std::string lower_case(std::string_view text);

/// Whether a digit comes before any letter, as in 1st or $12.
bool starts_like_number(std::string_view word);

/// With a space in place of each control character.
std::string on_one_line(std::string text);

/// A piece of a file, quoted, and made short and printable enough for a message.
std::string excerpt(std::string_view text);

/// The first few, as excerpts between commas.
std::string list_excerpts(std::span<const std::string> texts);

std::string_view without_byte_order_mark(std::string_view text);

/// Nothing unless the whole word is a number. Takes Fortran's D exponents. Overflow gives infinity.
std::optional<double> parse_real(std::string_view word);

}  // namespace firstk
