#include "lib/io/libsvm/side_files.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/common/byte_sink.h"
#include "lib/io/common/label_words.h"
#include "lib/io/common/text.h"
#include "lib/io/matrix_file.h"
#include "lib/io/table/table_fields.h"
#include "lib/io/table/table_sample.h"

namespace firstk {
namespace {

class SideFile {
 public:
  SideFile(InputParts parts, std::string_view noun, LabelledData& data)
      : path_(name_of(parts)), parts_(std::move(parts)), noun_(noun), data_(data) {
    if (!is_matrix_file(parts_)) return;
    const MatrixFile matrix = open_matrix(parts_, noun == "label" ? "y" : "");
    if (matrix.shape.rows != 1 && matrix.shape.cols != 1) {
      fail<InputError>("{}: this is a {} x {} matrix; save a vector with one {} for each row",
                       path_, matrix.shape.rows, matrix.shape.cols, noun_);
    }
    check_count(matrix.shape.rows * matrix.shape.cols);
    column_ = matrix.shape.cols == 1 ? matrix.load() : matrix.load()->transposed();
  }

  [[nodiscard]] bool is_matrix() const { return column_ != nullptr; }
  [[nodiscard]] bool is_int64() const { return column_->shape().element == Element::int64; }

  // A matrix file must be of int64, and gives the digits of its values.
  [[nodiscard]] TextFile text() const {
    if (is_matrix()) {
      const Block all = converted(column_, Element::int64, false)->read_all();
      ByteSink digits;
      for (const auto value : all.values.as<std::int64_t>())
        digits.append(fmt::format("{}\n", value));
      return open_text({{path_, std::move(digits).finish()}});
    }
    TextFile file = open_text(parts_);
    file.require_utf8(file.text);
    file.require_whole_lines();
    return file;
  }

  // The finite values of a matrix file, none of them below `least`.
  [[nodiscard]] SpoolVector<double> numbers(double least) const {
    SpoolVector<double> kept;
    kept.reserve(data_.features->shape().rows);
    const auto keep = [&](std::size_t row, const Block& piece) {
      for (const double value : piece.values.as<double>()) {
        if (is_dropped(row++)) continue;
        if (!std::isfinite(value) || value < least) {
          fail<InputError>("{}, row {}: a {} cannot be {}; correct it or remove the row", path_,
                           row, noun_, value);
        }
        kept.push_back(value + 0.0);
      }
    };
    converted(column_, Element::float64, false)->for_each_piece(keep);
    return kept;
  }

  // The lines of a text file, without its header.
  [[nodiscard]] SpoolVector<std::string_view> words(const TextFile& file) const {
    SpoolVector<std::string_view> words;
    words.reserve(std::min(count_lines(file.text), rows() + 1));
    for (FieldCursor cursor(file.text, ','); cursor.next_row();) {
      const std::string_view word = cursor.next_field();
      if (words.empty() && word.starts_with("# ")) continue;
      if (!cursor.rest_is_empty() || has_several_values(word)) {
        file.refuse(word, {}, "the line has several values",
                    fmt::format("keep one {} on each line, with a point in decimals", noun_));
      }
      words.push_back(word);
    }
    if (words.size() == rows() + 1 && kind_of(words.front()) == FieldKind::text &&
        std::ranges::count(words, words.front()) == 1) {
      data_.guesses.push_back(fmt::format("{}: a header", file.locate(words.front())));
      words.erase(words.begin());
    }
    check_count(words.size());
    std::size_t kept = 0;
    for (std::size_t row = 0; row < words.size(); ++row) {
      if (!is_dropped(row)) words[kept++] = words[row];
    }
    words.resize(kept);
    return words;
  }

 private:
  // Text such as "class 1" is one value.
  static bool has_several_values(std::string_view word) {
    if (word.starts_with('"')) return false;
    if (word.find_first_of(";\t") != std::string_view::npos) return true;
    const std::size_t space = word.find(' ');
    return space != std::string_view::npos && parse_real(word.substr(0, space)) &&
           parse_real(word.substr(word.rfind(' ') + 1));
  }

  [[nodiscard]] std::size_t rows() const {
    return std::max(data_.features->shape().rows, data_.dropped.size());
  }

  void check_count(std::size_t count) const {
    if (count == rows()) return;
    fail<InputError>("{}: there are {} {}s for the {} rows of {}; give one for each row", path_,
                     count, noun_, rows(), data_.name);
  }

  [[nodiscard]] bool is_dropped(std::size_t row) const {
    return !data_.dropped.empty() && data_.dropped[row];
  }

  std::string path_;
  InputParts parts_;
  std::string_view noun_;
  LabelledData& data_;
  Source column_;
};

}  // namespace

void read_labels(InputParts parts, LabelRange range, LabelledData& data) {
  const SideFile side(std::move(parts), "label", data);
  if (side.is_matrix()) {
    data.labels.values = side.numbers(-HUGE_VAL);
    if (!side.is_int64() || std::ranges::none_of(data.labels.values, may_be_rounded)) return;
  }
  TextFile file = side.text();
  file.label_range = range;
  const SpoolVector<std::string_view> words = side.words(file);
  data.labels = interpret_labels(file, {.words = words}, data.warnings);
}

void read_weights(InputParts parts, LabelledData& data) {
  const SideFile side(std::move(parts), "weight", data);
  if (side.is_matrix()) {
    data.weights = side.numbers(0);
    return;
  }
  const TextFile file = side.text();
  const SpoolVector<std::string_view> words = side.words(file);
  data.weights.reserve(words.size());
  for (const std::string_view word : words) {
    const std::optional<double> weight = parse_real(without_quotes(word));
    if (!weight || !std::isfinite(*weight) || *weight < 0) {
      file.refuse(word, {}, fmt::format("a weight cannot be {}", excerpt(word)),
                  "give a finite number that is not negative");
    }
    data.weights.push_back(*weight);
  }
}

}  // namespace firstk
