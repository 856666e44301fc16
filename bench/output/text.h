#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace firstk::lab::output {

/// With U+FFFD for each byte that is not part of a character.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 with spaces for control characters, which a terminal obeys and XML forbids.
std::string printable(std::string_view text);

/// Printable, and safe in the text and quoted attributes of HTML and XML.
std::string escaped(std::string_view text);

/// The number of characters in valid UTF-8.
std::size_t length(std::string_view text);

/// Printable lines of at most `width` characters. They break at a space or a "+" where they can.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);

/// Such as "1 worker" or "12 workers".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace firstk::lab::output
