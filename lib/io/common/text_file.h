#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "lib/base/label_range.h"
#include "lib/io/common/content.h"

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

/// Removes the first line from the text, and returns it without its end.
inline std::string_view take_line(std::string_view& text) {
  const char* end = text.data() + text.size();
  const std::string_view line(text.begin(), std::ranges::find_if(text, is_line_end));
  text = {skip_line(line.data() + line.size(), end), end};
  return line;
}

/// Removes the first word from the line, with the blanks before it. Empty where there is none.
inline std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
  };
  const auto first = std::ranges::find_if_not(line, is_blank);
  const auto last = std::find_if(first, line.end(), is_blank);
  line = {last, line.end()};
  return {first, last};
}

/// Counts a last line without an end too.
std::size_t count_lines(std::string_view text);
std::size_t count_letter(std::string_view text, char letter);

/// A place in a text is a pointer, or the start of a piece, so parsers need not count lines.
struct TextPlace {
  TextPlace(const char* place) : at(place) {}
  TextPlace(std::string_view piece) : at(piece.data()) {}
  const char* at;
};

/// A text in memory.
struct TextFile {
  std::string path;
  /// Without a byte order mark.
  std::string_view text;
  struct Part {
    std::string path;
    std::string_view text;
    /// Whether its own last line had an end. In `text`, all but the last part's have one.
    bool ended = true;
    TextAbove above;
  };
  /// At least one.
  std::vector<Part> parts;
  /// Keeps the text alive.
  Bytes content;
  /// False for a section of an input. Counts of its rows then say nothing about the input.
  bool is_whole = true;
  /// The first rows of a section that belong to another one.
  std::size_t rows_of_head = 0;
  /// Whether another section has shown that the labels are text.
  bool has_text_labels = false;
  LabelRange label_range = LabelRange::any;

  /// Throws InputError. Readers call it on each chunk while that is in the processor's cache.
  void require_utf8(std::string_view lines) const;

  /// Throws InputError where a part may end within a line that the next one goes on with.
  void require_whole_lines() const;

  /// Such as "a.csv, line 3, column 2". `part` may be empty. It counts lines from the top, so it is
  /// only for messages. Far down in a section's file, only an error has the lines above counted.
  [[nodiscard]] std::string locate(TextPlace place, std::string_view part = {},
                                   bool is_error = false) const;

  /// Throws an InputError that names the file, the line and the part of the line.
  [[noreturn]] void refuse(TextPlace place, std::string_view part, std::string_view cause,
                           std::string_view remedy) const;
};

/// Joins the parts. Throws InputError unless they are text.
TextFile open_text(InputParts parts);

}  // namespace firstk
