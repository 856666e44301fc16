#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lib/io/categories/level_coder.h"
#include "lib/io/labelled_data.h"
#include "lib/io/supplier/supplier.h"

namespace firstk {

/// Some rows of one column, as the supplier sends them: numbers, or text as codes into its levels.
class TypedColumn {
 public:
  /// The type is "number", "float32", "text", "ordered" for text whose levels have their own order,
  /// or "digits" for text that may stand for numbers. The
  /// fields are the type, the values, the ends of the levels, and their bytes.
  static constexpr std::size_t fields = 4;

  /// Throws RunError.
  TypedColumn(Fields given, std::size_t rows);

  [[nodiscard]] bool is_text() const { return is_text_; }
  [[nodiscard]] bool has_strings() const { return has_strings_; }
  [[nodiscard]] const std::vector<std::string>& levels() const { return levels_; }
  /// Of text. It is negative where the value is missing.
  [[nodiscard]] std::int32_t code(std::size_t row) const { return values_.as<std::int32_t>()[row]; }

  /// Of text. It is empty where the value is missing.
  [[nodiscard]] std::string word(std::size_t row) const {
    return !is_text_ || code(row) < 0 ? std::string() : levels_[code(row)];
  }
  /// Makes it a category. Each row's number is then its code, and no value is missing.
  void code_by(LevelCoder& coder);

  /// NaN where the value is missing, or is a text that spells no number.
  [[nodiscard]] double number(std::size_t row) const {
    if (is_text_) return code(row) < 0 ? missing_number_ : level_numbers_[code(row)];
    return is_float32_ ? values_.as<float>()[row] : values_.as<double>()[row];
  }
  [[nodiscard]] bool is_missing(std::size_t row) const {
    if (!std::isnan(missing_number_)) return false;
    return is_text_ ? code(row) < 0 || levels_[code(row)].empty() : std::isnan(number(row));
  }

 private:
  bool has_strings_;
  bool is_text_;
  bool is_float32_;
  Bytes values_;
  std::vector<std::string> levels_;
  std::vector<double> level_numbers_;
  double missing_number_ = NAN;
};

/// Gathers labels from such columns. Digits are numbers if they all spell one, as in a text file.
class TypedLabels {
 public:
  /// Call it before the rows of each column.
  void begin(const TypedColumn& column);
  /// `place` is called for the first label that is no number. A missing one becomes NaN.
  void add(const TypedColumn& column, std::size_t row, const std::function<std::string()>& place);
  /// `as_text` says that other rows of the input have shown them to be text.
  Labels finish(bool as_text) &&;

 private:
  std::int32_t id_of(const std::string& word);

  Labels labels_;
  /// For each row, once there has been any text: the id of its word, or -1 for a number.
  SpoolVector<std::int32_t> words_;
  std::map<std::string, std::int32_t> ids_;
  /// For the levels of the current column. They get an id when a row first has them.
  std::vector<std::int32_t> level_ids_;
};

}  // namespace firstk
