#pragma once

#include <string>
#include <string_view>

#include "lib/io/common/numbers.h"
#include "lib/io/common/text_file.h"

namespace firstk {

/// What is between a field's quotes, or the field itself where it has none.
std::string_view without_quotes(std::string_view field);

/// The field as a name or a label: without quotes, with "" as ", and normalised.
std::string text_of_field(std::string_view field);

/// Walks through a table row by row, and through each row field by field. The separator ' ' stands
/// for any run of spaces and tabs. A field in double quotes may hold separators and line ends.
class FieldCursor {
 public:
  /// Starts before the first row.
  FieldCursor(std::string_view text, char separator)
      : at_(text.data()), end_(text.data() + text.size()), separator_(separator) {}

  /// Moves to the next row that has more than spaces and separators. False at the end of the text.
  bool next_row();
  /// Moves to the start of the line after this row, and returns that place.
  const char* finish_row();

  [[nodiscard]] const char* place() const { return at_; }
  [[nodiscard]] bool has_field() const { return has_field_; }

  /// With its quotes, and without the spaces around it.
  std::string_view next_field();

  /// The fast path. Reads the next field only if it is a finite number in its usual spelling.
  bool next_number(char decimal_mark, double& value) {
    if (decimal_mark == separator_) return false;
    const char* stop = scan_number(at_, end_, decimal_mark, value);
    if (stop == nullptr || (stop != end_ && *stop != separator_ && !is_line_end(*stop))) {
      return false;
    }
    leave_field(stop);
    return true;
  }

  /// Reads on until a field is not empty.
  bool rest_is_empty();

  /// The first start of a line, from `line` on, that is not inside quotes. The cursor must be at
  /// the start of a row before it.
  [[nodiscard]] const char* row_boundary(const char* line) const;

 private:
  [[nodiscard]] bool is_padding(char letter) const {
    return letter == ' ' || (letter == '\t' && separator_ != '\t');
  }

  [[nodiscard]] const char* skip_padding(const char* at) const {
    while (at != end_ && is_padding(*at)) ++at;
    return at;
  }

  [[nodiscard]] bool ends_field(const char* at) const {
    return at == end_ || *at == separator_ || is_line_end(*at) ||
           (separator_ == ' ' && *at == '\t');
  }

  // `stop` must end a field.
  void leave_field(const char* stop) {
    has_field_ = stop != end_ && !is_line_end(*stop);
    at_ = has_field_ ? skip_padding(stop + 1) : stop;
    if (separator_ == ' ' && (at_ == end_ || is_line_end(*at_))) has_field_ = false;
  }

  [[nodiscard]] bool starts_field(const char* at) const;
  // Just after the closing quote. Null unless that ends a field.
  [[nodiscard]] const char* skip_quoted(const char* quote) const;

  const char* at_;
  const char* end_;
  char separator_;
  bool has_field_ = false;
};

}  // namespace firstk
