#include "lib/sections/section_labels.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/common/label_words.h"
#include "lib/io/common/text.h"
#include "lib/model/classes.h"

namespace firstk {
namespace {

bool is_fraction(double value) { return value != std::floor(value); }

// Sections of long whole numbers are ranked as text only where two would become one.
std::string digits_of(const DistinctLabel& label) {
  return exact_spelling(
      label.spelling.empty() ? fmt::format("{:.0f}", label.value) : label.spelling, label.value);
}

bool has_rounded_twins(std::span<const LabelFacts> sections) {
  std::map<double, std::string> first;
  for (const LabelFacts& section : sections) {
    for (const DistinctLabel& label : section.labels) {
      if (!section.is_complete || !may_be_rounded(label.value)) continue;
      const std::string digits = digits_of(label);
      if (first.try_emplace(label.value, digits).first->second != digits) return true;
    }
  }
  return false;
}

void judge_classes(const InputPlan& plan, std::span<const LabelFacts> sections, LabelledData& all) {
  std::vector<std::string> classes;
  classes.reserve(all.labels.spellings.size());
  for (const auto& [rank, text] : all.labels.spellings) classes.push_back(text);
  judge_lookalikes(plan.name, classes, all.warnings);
  if (!all.warnings.empty()) return;
  std::map<std::string_view, std::size_t> rows;
  std::size_t all_rows = 0;
  for (const LabelFacts& section : sections) {
    for (const DistinctLabel& label : section.labels) {
      rows[label.spelling] += label.rows;
      all_rows += label.rows;
    }
  }
  const auto lone = std::ranges::find(rows, 1, [](const auto& each) { return each.second; });
  if (lone != rows.end())
    judge_lone_class({plan.name, std::string(lone->first)}, rows.size(), all_rows, all.warnings);
}

void merge_as_text(std::span<const LabelFacts> sections, LabelledData& all) {
  std::map<std::string, double> weights;
  for (const LabelFacts& section : sections) {
    for (const DistinctLabel& label : section.labels)
      weights[section.is_text ? label.spelling : digits_of(label)] += label.weight;
  }
  all.labels.text = true;
  for (const auto& [text, weight] : weights) {
    all.labels.values.push_back(static_cast<double>(all.weights.size()));
    all.labels.spellings.emplace(all.labels.values.back(), text);
    all.weights.push_back(weight);
  }
}

void merge_as_numbers(std::span<const LabelFacts> sections, LabelledData& all) {
  std::map<double, double> weights;
  for (const LabelFacts& section : sections) {
    for (const DistinctLabel& label : section.labels) {
      if (weights.size() > Labels::most_classes && !is_fraction(label.value)) continue;
      weights[label.value] += label.weight;
      if (!label.spelling.empty()) all.labels.spellings.emplace(label.value, label.spelling);
      if (weights.size() > Labels::most_classes + 1) break;
    }
  }
  for (const auto& [value, weight] : weights) {
    all.labels.values.push_back(value);
    all.weights.push_back(weight);
  }
}

std::size_t index_among(const std::vector<double>& sorted, double value) {
  const auto found = std::ranges::lower_bound(sorted, value);
  const bool is_there = found != sorted.end() && *found == value;
  return is_there ? static_cast<std::size_t>(found - sorted.begin()) : sorted.size();
}

}  // namespace

LabelFacts survey_labels(const LabelledData& section, const LabelPass& pass,
                         const Reweighting& reweighting, std::size_t first_row) {
  const Labels& labels = section.labels;
  const auto fraction = std::ranges::find_if(labels.values, is_fraction);
  // Three amounts show that there are more than two, which is all that a choice of the loss needs.
  const bool are_amounts = pass.loss ? *pass.loss == name_of(Loss::custom) ||
                                           !function_of(loss_named(*pass.loss)).has_classes()
                                     : fraction != labels.values.end();
  const std::size_t most = are_amounts && !labels.text ? 3 : Labels::most_classes + 1;

  LabelFacts facts{labels.text};
  std::map<double, DistinctLabel> found;
  if (fraction != labels.values.end()) found[*fraction];
  for (std::size_t row = 0; row < labels.values.size(); ++row) {
    if (!reweighting.selects(first_row + row)) continue;
    const double weight = section.weights.empty() ? 1 : section.weights[row];
    facts.weight += weight;
    if (found.size() < most || found.contains(labels.values[row])) {
      DistinctLabel& label = found[labels.values[row]];
      label.weight += weight;
      ++label.rows;
    } else if (!labels.text) {
      facts.is_complete = false;
    }
  }
  for (const auto& [value, label] : found) {
    const auto spelling = labels.spellings.find(value);
    facts.labels.push_back({value, spelling == labels.spellings.end() ? "" : spelling->second,
                            label.weight, label.rows});
  }
  return facts;
}

LabelledData merge_labels(const InputPlan& plan, std::span<const LabelFacts> sections) {
  LabelledData all;
  all.name = plan.name;
  if (std::ranges::any_of(sections, &LabelFacts::is_text) || has_rounded_twins(sections)) {
    merge_as_text(sections, all);
    if (!are_numbers(all.labels) && plan.options.labels.empty()) judge_classes(plan, sections, all);
  } else {
    merge_as_numbers(sections, all);
  }
  return all;
}

Bytes encode_section_labels(const LabelledData& section, const Encoding& encoding) {
  const Labels& labels = section.labels;
  std::vector<double> encoded;
  encoded.reserve(labels.values.size());
  if (encoding.classes.empty()) {
    for (const double label : labels.values) encoded.push_back(number_of(labels, label));
    return Bytes::adopt(std::move(encoded));
  }
  ClassFinder finder(labels, encoding.classes);
  for (const double label : labels.values) {
    const std::size_t index = encoding.class_values.empty()
                                  ? finder.find(label)
                                  : index_among(encoding.class_values, label);
    // A row that is not selected may have a label that is no class of the fit. It has no weight.
    const bool is_class = index < encoding.classes.size();
    if (!is_class && encoding.classes.size() > Labels::most_classes)
      fail<InputError>("{} has too many different labels for classes; check @label", section.name);
    const auto number = static_cast<double>(is_class ? index : 0);
    encoded.push_back(encoding.has_signs ? (2 * number) - 1 : number);
  }
  return Bytes::adopt(std::move(encoded));
}

}  // namespace firstk
