#include "lib/model/classes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "lib/base/fail.h"
#include "lib/io/common/label_words.h"
#include "lib/io/common/text.h"
#include "lib/model/loss.h"

namespace firstk {
namespace {

std::string spelling_of(const Labels& labels, double value) {
  const auto found = labels.spellings.find(value);
  return found != labels.spellings.end() ? found->second : fmt::format("{}", value + 0.0);
}

// Sorted. Stops once there are too many to be classes.
std::vector<double> distinct_values(const Labels& labels) {
  std::vector<double> distinct;
  for (const double value : labels.values) {
    const auto place = std::lower_bound(distinct.begin(), distinct.end(), value);
    if (place == distinct.end() || *place != value) distinct.insert(place, value);
    if (distinct.size() > Labels::most_classes) break;
  }
  return distinct;
}

std::string count_of(std::size_t classes) {
  if (classes > Labels::most_classes) return fmt::format("over {}", Labels::most_classes);
  return std::to_string(classes);
}

// Such as 3.5% or $12. Classes such as 3G and 4G look alike, but are whole, few and repeated.
bool are_numbers_with_a_unit(const Labels& labels, std::size_t rows) {
  std::set<std::string_view> units;
  bool fractions = false;
  for (const auto& [rank, spelling] : labels.spellings) {
    const std::string_view text = spelling;
    const std::size_t first = std::min(text.find_first_of("0123456789"), text.size());
    // A currency may have letters, as R$ does.
    const bool is_money = first < text.size() && text.substr(0, first).ends_with('$');
    if (!is_money && !starts_like_number(text)) return false;
    const std::size_t end = text.find_last_of("0123456789") + 1;
    const std::string_view number = text.substr(first, end - first);
    if (number.find_first_not_of("0123456789.,' \u00A0\u202F") != std::string_view::npos)
      return false;
    fractions =
        fractions || (number != text && number.find_first_of(".,") != std::string_view::npos);
    units.insert(text.substr(end));
  }
  constexpr std::size_t many = 10;
  const std::size_t count = labels.spellings.size();
  return fractions || (count * count > rows && (units.size() == 1 || count >= many));
}

Loss choose_loss(const LabelledData& data, std::size_t classes, std::size_t rows) {
  const SpoolVector<double>& values = data.labels.values;
  if (classes == 2) return Loss::logistic;
  if (classes == 1) return Loss::softmax;
  if (!are_numbers(data.labels)) {
    if (!are_numbers_with_a_unit(data.labels, std::max(rows, values.size()))) return Loss::softmax;
    fail<InputError>(
        "the labels of {} are numbers with a unit, such as {}; remove the unit if they are "
        "amounts, or give @loss='softmax' if they are classes",
        data.name, excerpt(spelling_of(data.labels, values[0])));
  }
  const auto is_fraction = [&](double label) {
    const double number = number_of(data.labels, label);
    return number != std::floor(number);
  };
  if (std::ranges::any_of(values, is_fraction)) return Loss::squared;
  fail<InputError>(
      "the labels of {} are {} different whole numbers, which may be classes or amounts; give "
      "@loss='softmax' for classes, or @loss='squared' for amounts, or @loss='poisson' for counts",
      data.name, count_of(classes));
}

void check_classes(const LabelledData& data, Loss loss, const std::vector<double>& distinct) {
  if (distinct.size() == 1) {
    fail<InputError>(
        "{} has only one class ({}), and a classifier needs two; check @label, or give "
        "@loss='squared'",
        data.name, spelling_of(data.labels, distinct[0]));
  }
  if (!function_of(loss).scores_each_class() && distinct.size() > 2) {
    fail<InputError>(
        "{} has {} different labels, and {} needs two; give @loss='softmax' or "
        "@loss='squared'",
        data.name, count_of(distinct.size()), option_name("loss", name_of(loss)));
  }
  if (distinct.size() > Labels::most_classes) {
    fail<InputError>(
        "{} has {} different labels, too many for classes; check @label, or give @loss='squared'",
        data.name, count_of(distinct.size()));
  }
}

// The intercept would grow for ever, and no penalty holds it.
void check_weighted_classes(const LabelledData& data) {
  std::optional<double> only;
  for (std::size_t row = 0; row < data.weights.size(); ++row) {
    if (data.weights[row] == 0) continue;
    if (only && *only != data.labels.values[row]) return;
    only = data.labels.values[row];
  }
  if (!only) return;
  fail<InputError>(
      "only one class ({}) of {} has a weight above 0, and a classifier needs two; check @weights",
      spelling_of(data.labels, *only), data.name);
}

}  // namespace

bool are_numbers(const Labels& labels) {
  const auto is_number = [](const auto& entry) { return parse_real(entry.second).has_value(); };
  return !labels.text || std::ranges::all_of(labels.spellings, is_number);
}

double number_of(const Labels& labels, double label) {
  return labels.text ? parse_real(labels.spellings.at(label)).value_or(NAN) : label;
}

EncodedLabels encode_labels(const LabelledData& data, std::optional<Loss> loss, std::size_t rows) {
  const Labels& labels = data.labels;
  if (labels.values.empty()) fail<InputError>("{} has no rows with labels to train on", data.name);
  if (std::ranges::any_of(labels.values, [](double label) { return std::isnan(label); })) {
    fail<InputError>("some rows of {} lack a label; leave them out with @drop_missing", data.name);
  }
  if (loss && loss != Loss::custom && !function_of(*loss).has_classes() && !are_numbers(labels)) {
    fail<InputError>(
        "the labels of {} are text, such as {}, and {} needs numbers; check @label, or "
        "give @loss='softmax'",
        data.name, excerpt(spelling_of(labels, labels.values[0])),
        option_name("loss", name_of(*loss)));
  }
  const bool is_amount = loss && !function_of(*loss).has_classes() && are_numbers(labels);
  const std::vector<double> distinct = is_amount ? std::vector<double>() : distinct_values(labels);
  EncodedLabels encoded;
  encoded.loss = loss ? *loss : choose_loss(data, distinct.size(), rows);
  encoded.values = labels.values;
  if (!function_of(encoded.loss).has_classes() && are_numbers(labels)) {
    for (double& value : encoded.values) value = number_of(labels, value);
    return encoded;
  }
  if (encoded.loss != Loss::custom) {
    check_classes(data, encoded.loss, distinct);
    check_weighted_classes(data);
  }
  for (const double value : distinct) encoded.classes.push_back(spelling_of(labels, value));
  const bool signs = function_of(encoded.loss).label == LossFunction::Label::sign;
  for (double& value : encoded.values) {
    const auto index = static_cast<double>(
        std::lower_bound(distinct.begin(), distinct.end(), value) - distinct.begin());
    value = signs ? (2 * index) - 1 : index;
  }
  return encoded;
}

ClassFinder::ClassFinder(const Labels& labels, const std::vector<std::string>& classes)
    : labels_(labels), classes_(classes) {
  for (std::size_t index = 0; index < classes.size(); ++index) {
    // A model may have a class that is not normalised, and even its normalised twin, which wins.
    by_spelling_.emplace(normalized(classes[index]), index);
    by_spelling_[classes[index]] = index;
    const std::optional<double> value = parse_real(classes[index]);
    if (value && std::isfinite(*value)) by_value_.emplace(*value, index);
  }
}

std::size_t ClassFinder::find(double label) {
  if (std::isnan(label)) return classes_.size();
  if (const auto known = found_.find(label); known != found_.end()) return known->second;
  const std::size_t index = look_up(label);
  if (index < classes_.size()) found_[label] = index;
  return index;
}

std::size_t ClassFinder::look_up(double label) const {
  const std::string spelling = spelling_of(labels_, label);
  if (by_spelling_.contains(spelling)) return by_spelling_.at(spelling);
  const std::optional<double> value = parse_real(spelling);
  if (!value || !std::isfinite(*value) || !by_value_.contains(*value)) return classes_.size();
  const std::size_t index = by_value_.at(*value);
  const bool same = exact_spelling(spelling, *value) == exact_spelling(classes_[index], *value);
  return same ? index : classes_.size();
}

}  // namespace firstk
