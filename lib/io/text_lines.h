#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace firstk {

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
