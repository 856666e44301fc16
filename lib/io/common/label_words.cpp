#include "lib/io/common/label_words.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "lib/base/fail.h"
#include "lib/io/common/chunks.h"
#include "lib/io/common/numbers.h"
#include "lib/io/common/text.h"
#include "lib/io/table/table_fields.h"

namespace firstk {
namespace {

// NaN stands for text.
double value_of(const TextFile& file, const LabelWords& labels, std::string_view word) {
  const std::string_view content = without_quotes(word);
  const std::optional<double> number = parse_number(content, labels.decimal_mark);
  if (number && is_outside(file.label_range, *number)) {
    file.refuse(word, labels.part, fmt::format("the label is {}", excerpt(word)),
                spell_options(advice_on(file.label_range)));
  }
  if (number && std::isfinite(*number)) return *number + 0.0;  // Makes -0 and 0 one class.
  if (is_missing(content)) {
    file.refuse(word, labels.part, fmt::format("the label {} is missing or NaN", excerpt(word)),
                "fill it in or remove the row");
  }
  if (number) {
    file.refuse(word, labels.part, fmt::format("the label {} is infinite", excerpt(word)),
                "correct it or remove the row");
  }
  if (parse_number(content, labels.decimal_mark == '.' ? ',' : '.')) {
    file.refuse(word, labels.part,
                fmt::format("the label {} is a number in another notation", excerpt(word)),
                "write all numbers with a decimal point and no thousands separator");
  }
  if (std::ranges::any_of(content, [](unsigned char letter) { return letter < ' '; })) {
    file.refuse(word, labels.part,
                fmt::format("the label {} has a control character", excerpt(word)),
                "check that the file is whole, and correct the label");
  }
  return std::numeric_limits<double>::quiet_NaN();
}

SpoolVector<double> values_of(const TextFile& file, const LabelWords& labels) {
  constexpr std::size_t batch = std::size_t{1} << 15U;
  SpoolVector<double> values(labels.words.size());
  for_each_in_parallel((values.size() + batch - 1) / batch, [&](std::size_t index) {
    const std::size_t end = std::min(values.size(), (index + 1) * batch);
    for (std::size_t i = index * batch; i < end; ++i) {
      // The words lie a row apart, so each one misses the cache.
      constexpr std::size_t words_ahead = 16;
      __builtin_prefetch(labels.words[std::min(i + words_ahead, end - 1)].data());
      values[i] = value_of(file, labels, labels.words[i]);
    }
  });
  return values;
}

// False where the labels are few enough to be classes, and float64 makes one of two.
bool keep_spellings(std::span<const std::string_view> words, Labels& labels) {
  std::unordered_map<double, std::string_view> first_word;
  bool distinct = true;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const double value = labels.values[i];
    const std::string_view first = first_word.try_emplace(value, words[i]).first->second;
    if (first_word.size() > Labels::most_classes) return true;
    if (!may_be_rounded(value) || first == words[i]) continue;
    distinct = distinct && exact_spelling(first, value) == exact_spelling(words[i], value);
  }
  for (const auto& [value, word] : first_word)
    labels.spellings.emplace(value, without_quotes(word));
  return distinct;
}

// With `numbers`, the words are all numbers, and `labels` has their values.
void rank_texts(std::span<const std::string_view> words, bool numbers, Labels& labels) {
  // Words that differ in their quotes alone share one entry of `ranks`.
  std::map<std::string, double> ranks;
  std::unordered_map<std::string_view, const double*> rank_of;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (rank_of.contains(word)) continue;
    rank_of[word] = &ranks[numbers ? exact_spelling(word, labels.values[i]) : text_of_field(word)];
  }
  labels.spellings.clear();
  for (auto& [text, rank] : ranks) {
    rank = static_cast<double>(labels.spellings.size());
    labels.spellings.emplace(rank, text);
  }
  for (std::size_t i = 0; i < words.size(); ++i) labels.values[i] = *rank_of.at(words[i]);
  labels.text = true;
}

Quotation quote(const TextFile& file, const LabelWords& labels, std::size_t row) {
  return {file.locate(labels.words[row], labels.part), std::string(labels.words[row])};
}

MixtureEvidence mixture_in(const TextFile& file, const LabelWords& labels,
                           std::span<const double> values) {
  MixtureEvidence evidence;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    if (!std::isnan(value)) {
      evidence.has_fractions = evidence.has_fractions || value != std::floor(value);
    } else if (row >= file.rows_of_head && evidence.texts++ == 0) {
      evidence.first_text = quote(file, labels, row);
    }
  }
  return evidence;
}

void check_text_classes(const TextFile& file, const LabelWords& labels, const Labels& ranked,
                        std::vector<std::string>& warnings) {
  const std::size_t earlier = warnings.size();
  std::vector<std::string> classes;
  classes.reserve(ranked.spellings.size());
  for (const auto& [rank, text] : ranked.spellings) classes.push_back(text);
  judge_lookalikes(file.path, classes, warnings);
  if (warnings.size() > earlier || ranked.mixture.texts < ranked.values.size()) return;
  std::vector<std::size_t> rows(classes.size());
  for (const double rank : ranked.values) ++rows[static_cast<std::size_t>(rank)];
  for (std::size_t i = 0; i < ranked.values.size(); ++i) {
    if (rows[static_cast<std::size_t>(ranked.values[i])] == 1)
      return judge_lone_class(quote(file, labels, i), rows.size(), ranked.values.size(), warnings);
  }
}

}  // namespace

std::string exact_spelling(std::string_view word, double value) {
  if (!may_be_rounded(value)) return fmt::format("{}", value);
  const std::string_view digits = without_plus(without_quotes(word));
  const bool whole = digits.find_first_not_of("-0123456789") == std::string_view::npos;
  return whole ? std::string(digits) : fmt::format("{:.0f}", value);
}

Labels interpret_labels(const TextFile& file, const LabelWords& labels,
                        std::vector<std::string>& warnings) {
  Labels result;
  result.values = values_of(file, labels);
  result.mixture = mixture_in(file, labels, result.values);
  if (file.is_whole) judge_mixture(result.mixture, result.values.size(), warnings);
  if (file.has_text_labels ||
      std::ranges::any_of(result.values, [](double value) { return std::isnan(value); })) {
    rank_texts(labels.words, false, result);
    if (file.is_whole) check_text_classes(file, labels, result, warnings);
  } else if (!keep_spellings(labels.words, result)) {
    rank_texts(labels.words, true, result);
  }
  return result;
}

}  // namespace firstk
