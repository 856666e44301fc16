#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include "lib/io/content.h"

namespace firstk {

// A line ends with LF, CRLF or CR.

inline bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
inline bool is_space_or_tab(char letter) { return letter == ' ' || letter == '\t'; }
inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

inline const char* find_line_end(const char* at, const char* end) {
  while (at != end && !is_line_end(*at)) ++at;
  return at;
}

/// The start of the line after the one that `at` is in.
inline const char* skip_line(const char* at, const char* end) {
  at = find_line_end(at, end);
  if (at == end) return end;
  return at + (*at == '\r' && at + 1 != end && at[1] == '\n' ? 2 : 1);
}

/// Counts a last line without an end too.
std::size_t count_lines(std::string_view text);
std::size_t count_letter(std::string_view text, char letter);

/// A text in memory. A place in it is a pointer, so parsers need not count lines.
struct TextFile {
  std::string path;
  /// Without a byte order mark.
  std::string_view text;
  struct Part {
    std::string path;
    std::string_view text;
    /// Whether its own last line had an end. In `text`, all but the last part's have one.
    bool ended = true;
  };
  /// At least one.
  std::vector<Part> parts;
  /// Keeps the text alive.
  Bytes content;

  /// Throws InputError where a part may end within a line that the next one goes on with.
  void require_whole_lines() const;

  /// Counts from the top of its part, so it is only for messages.
  [[nodiscard]] std::size_t line_at(const char* place) const;

  /// Such as "a.csv, line 3, column 2". `part` may be empty.
  [[nodiscard]] std::string locate(const char* place, std::string_view part = {}) const;

  /// Throws an InputError that names the file, the line and the part of the line.
  [[noreturn]] void refuse(const char* place, std::string_view part, std::string_view cause,
                           std::string_view remedy) const;

  // The same for a piece of the text.
  [[nodiscard]] std::string locate(std::string_view piece, std::string_view part = {}) const {
    const char* place = piece.data();
    return locate(place, part);
  }

  [[noreturn]] void refuse(std::string_view piece, std::string_view part, std::string_view cause,
                           std::string_view remedy) const {
    const char* place = piece.data();
    refuse(place, part, cause, remedy);
  }
};

/// Joins the parts. Throws InputError unless they are text.
TextFile open_text(InputParts parts);

}  // namespace firstk
