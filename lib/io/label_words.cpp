#include "lib/io/label_words.h"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "lib/base/fail.h"
#include "lib/io/chunks.h"
#include "lib/io/numbers.h"
#include "lib/io/table_fields.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

// NaN stands for text.
double value_of(const TextFile& file, const LabelWords& labels, std::string_view word) {
  const std::string_view content = without_quotes(word);
  const std::optional<double> number = parse_number(content, labels.decimal_mark);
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
      values[i] = value_of(file, labels, labels.words[i]);
    }
  });
  return values;
}

void keep_spellings(std::span<const std::string_view> words, Labels& labels) {
  std::unordered_set<double> seen;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!seen.insert(labels.values[i]).second) continue;
    labels.spellings.emplace(labels.values[i], without_quotes(words[i]));
    if (seen.size() > Labels::most_classes) return labels.spellings.clear();
  }
}

void rank_texts(std::span<const std::string_view> words, Labels& labels) {
  // Words that differ in their quotes alone share one entry of `ranks`.
  std::map<std::string, double> ranks;
  std::unordered_map<std::string_view, const double*> rank_of;
  for (const std::string_view word : words) {
    if (!rank_of.contains(word)) rank_of.emplace(word, &ranks[text_of_field(word)]);
  }
  for (auto& [text, rank] : ranks) {
    rank = static_cast<double>(labels.spellings.size());
    labels.spellings.emplace(rank, text);
  }
  for (std::size_t i = 0; i < words.size(); ++i) labels.values[i] = *rank_of.at(words[i]);
  labels.text = true;
}

// Classes such as 1, 2 and "more" exist, but one typing error must not turn numbers into classes.
void check_mixture(const TextFile& file, const LabelWords& labels, std::span<const double> values,
                   std::vector<std::string>& warnings) {
  const auto is_text = [](double value) { return std::isnan(value); };
  const auto texts = static_cast<std::size_t>(std::ranges::count_if(values, is_text));
  if (texts == values.size()) return;
  const auto row = static_cast<std::size_t>(std::ranges::find_if(values, is_text) - values.begin());
  const std::string_view word = labels.words[row];
  const bool fractions = std::ranges::any_of(
      values, [&](double value) { return !is_text(value) && value != std::floor(value); });
  if (texts * (fractions ? 2 : 20) <= values.size()) {
    file.refuse(word, labels.part,
                fmt::format("the label {} is not a number, unlike most others", excerpt(word)),
                "correct it, or spell every label as text");
  }
  warnings.push_back(fmt::format("{}: the label {} is not a number, so all labels are read as text",
                                 file.locate(word, labels.part), excerpt(word)));
}

// Names, or amounts such as $12.
void check_variety(const TextFile& file, const LabelWords& labels, const Labels& ranked,
                   std::vector<std::string>& warnings) {
  constexpr std::size_t many = 50;
  const std::size_t classes = ranked.spellings.size();
  if (classes < many || 2 * classes < ranked.values.size()) return;
  warnings.push_back(fmt::format("{}: the labels are text such as {}, with {} classes in {} rows",
                                 file.locate(labels.words.front(), labels.part),
                                 excerpt(labels.words.front()), classes, ranked.values.size()));
}

void check_lookalikes(const TextFile& file, const Labels& ranked,
                      std::vector<std::string>& warnings) {
  std::unordered_map<std::string, std::string_view> first_spelling;
  for (const auto& [rank, text] : ranked.spellings) {
    const std::string plain = lower_case(text.substr(0, text.find_last_not_of('.') + 1));
    const auto [first, is_new] = first_spelling.emplace(plain, text);
    if (is_new) continue;
    warnings.push_back(
        fmt::format("{}: {} and {} are two classes; spell them alike if they are one", file.path,
                    excerpt(first->second), excerpt(text)));
    return;
  }
}

// A spelling that differs in ways that do not show, such as a combining accent, makes such a class.
void check_lone_class(const TextFile& file, const LabelWords& labels, const Labels& ranked,
                      std::vector<std::string>& warnings) {
  constexpr std::size_t usual_rows = 5;
  std::vector<std::size_t> counts(ranked.spellings.size());
  if (counts.size() < 3 || ranked.values.size() < usual_rows * counts.size()) return;
  for (const double rank : ranked.values) ++counts[static_cast<std::size_t>(rank)];
  const auto lone = std::ranges::find(counts, 1);
  if (lone == counts.end()) return;
  const auto row = std::ranges::find(ranked.values, static_cast<double>(lone - counts.begin()));
  const std::string_view word = labels.words[static_cast<std::size_t>(row - ranked.values.begin())];
  warnings.push_back(fmt::format("{}: no other row has the class {}; check its spelling",
                                 file.locate(word, labels.part), excerpt(word)));
}

}  // namespace

Labels interpret_labels(const TextFile& file, const LabelWords& labels,
                        std::vector<std::string>& warnings) {
  Labels result;
  result.values = values_of(file, labels);
  if (std::ranges::any_of(result.values, [](double value) { return std::isnan(value); })) {
    const std::size_t earlier = warnings.size();
    check_mixture(file, labels, result.values, warnings);
    rank_texts(labels.words, result);
    check_variety(file, labels, result, warnings);
    check_lookalikes(file, result, warnings);
    if (warnings.size() == earlier) check_lone_class(file, labels, result, warnings);
  } else {
    keep_spellings(labels.words, result);
  }
  return result;
}

}  // namespace firstk
