#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/parse.h"

namespace firstk {

// Nothing here depends on the locale.

std::string lower_case(std::string_view text);

/// A piece of a file, quoted, and made short and printable enough for a message.
std::string excerpt(std::string_view text);

/// The first few, as excerpts between commas.
std::string list_excerpts(std::span<const std::string> texts);

/// Text that is not valid UTF-8 is taken for Latin-1, so that it can be written as JSON.
std::string as_utf8(std::string_view text);

std::string_view without_byte_order_mark(std::string_view text);

/// Nothing unless the whole word is a number. Takes Fortran's D exponents. Overflow gives infinity.
std::optional<double> parse_real(std::string_view word);

}  // namespace firstk
