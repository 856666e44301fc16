#include "lib/io/supplier/typed_column.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/io/common/input_file.h"
#include "lib/io/common/label_words.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

double number_spelled(const std::string& word) {
  const std::optional<double> number = parse_real(word);
  return number && std::isfinite(*number) ? *number + 0.0 : NAN;
}

}  // namespace

TypedColumn::TypedColumn(Fields given, std::size_t rows)
    : has_strings_(as_text(given[0]) == "text" || as_text(given[0]) == "ordered"),
      is_text_(has_strings_ || as_text(given[0]) == "digits"),
      is_float32_(as_text(given[0]) == "float32"),
      values_(given[1]) {
  require_sound_answer(values_.size() == rows * (is_text_ || is_float32_ ? 4 : 8));
  if (!is_text_) return;
  const std::string_view words = as_text(given[3]);
  std::size_t begin = 0;
  for (const std::uint64_t end : given[2].as<std::uint64_t>()) {
    require_sound_answer(begin <= end && end <= words.size());
    level_numbers_.push_back(
        number_spelled(levels_.emplace_back(words.substr(begin, end - begin))));
    begin = end;
  }
  require_sound_answer(std::ranges::all_of(values_.as<std::int32_t>(), [&](std::int32_t code) {
    return std::cmp_less(code, levels_.size());
  }));
}

void TypedColumn::code_by(LevelCoder& coder) {
  for (std::size_t i = 0; i < levels_.size(); ++i) level_numbers_[i] = coder.code_of(levels_[i]);
  missing_number_ = coder.code_of({});
  if (is_text_) return;
  // A column of numbers gets here only if it has no values.
  values_ = Bytes::adopt(std::vector<std::int32_t>(values_.size() / (is_float32_ ? 4 : 8), -1));
  is_text_ = true;
}

void TypedLabels::begin(const TypedColumn& column) {
  level_ids_.assign(column.levels().size(), -1);
  labels_.are_strings = labels_.are_strings || (column.has_strings() && !level_ids_.empty());
}

void TypedLabels::add(const TypedColumn& column, std::size_t row,
                      const std::function<std::string()>& place) {
  const double number = column.number(row);
  MixtureEvidence& mixture = labels_.mixture;
  mixture.has_fractions = mixture.has_fractions || number > std::floor(number);
  if (column.is_text() && !column.is_missing(row)) {
    const std::string& word = column.levels()[column.code(row)];
    std::int32_t& id = level_ids_[column.code(row)];
    if (id < 0) id = id_of(word);
    words_.resize(labels_.values.size(), -1);
    words_.push_back(id);
    if (std::isnan(number) && mixture.texts++ == 0) mixture.first_text = {place(), word};
  }
  labels_.values.push_back(number + 0.0);
}

Labels TypedLabels::finish(bool as_text) && {
  const auto needs_its_text = [](const auto& entry) {
    const double number = number_spelled(entry.first);
    return std::isnan(number) || may_be_rounded(number);
  };
  if (labels_.are_strings) labels_.mixture = {};
  if (!as_text && !labels_.are_strings && std::ranges::none_of(ids_, needs_its_text)) {
    if (ids_.size() > Labels::most_classes) ids_.clear();
    for (const auto& [word, id] : ids_) labels_.spellings.emplace(number_spelled(word), word);
    return std::move(labels_);
  }
  SpoolVector<double>& values = labels_.values;
  words_.resize(values.size(), -1);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (words_[row] < 0 && !std::isnan(values[row]))
      words_[row] = id_of(fmt::format("{}", values[row]));
  }
  std::vector<double> ranks(ids_.size());
  for (const auto& [word, id] : ids_) {
    ranks[id] = static_cast<double>(labels_.spellings.size());
    labels_.spellings.emplace(ranks[id], word);
  }
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (words_[row] >= 0) values[row] = ranks[words_[row]];
  }
  labels_.text = true;
  return std::move(labels_);
}

std::int32_t TypedLabels::id_of(const std::string& word) {
  return ids_.try_emplace(word, static_cast<std::int32_t>(ids_.size())).first->second;
}

}  // namespace firstk
