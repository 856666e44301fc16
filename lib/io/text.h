#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

inline std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

/// Nothing unless the whole word is a decimal integer that T can hold.
template <class T>
std::optional<T> parse_integer(std::string_view word) {
  word = without_plus(word);
  const char* first = word.data();
  const char* last = first + word.size();
  T value = 0;
  const auto [stop, error] = std::from_chars(first, last, value);
  if (error != std::errc() || stop != last) return std::nullopt;
  return value;
}

/// Nothing unless the whole word is a number. Takes Fortran's D exponents. Overflow gives infinity.
std::optional<double> parse_real(std::string_view word);

/// Walks through a text line by line, and through each line word by word.
class TextLines {
 public:
  /// Starts before the first line. `text` must outlive the object and its copies.
  TextLines(std::string path, std::string_view text);

  /// Moves to the next line that is not blank. False at the end of the text.
  bool next_line();

  /// Empty at the end of the line.
  std::string_view next_word();

  /// The unread part of the line, from its first word on.
  [[nodiscard]] std::string_view rest_of_line() const { return line_; }
  [[nodiscard]] std::size_t bytes_after_line() const { return rest_.size(); }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Throws an InputError that names the file and the line.
  [[noreturn]] void refuse(std::string_view cause, std::string_view remedy) const;

 private:
  void skip_blanks();

  std::string path_;
  std::string_view line_;
  std::string_view rest_;
  std::size_t line_number_ = 0;
};

}  // namespace firstk
