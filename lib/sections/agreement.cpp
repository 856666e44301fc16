#include "lib/sections/agreement.h"

#include <algorithm>
#include <set>

#include "lib/io/categories/feature_map.h"
#include "lib/io/categories/level_coder.h"

namespace firstk {
namespace {

MixtureEvidence all_labels(std::span<const SectionFacts> sections) {
  MixtureEvidence all;
  for (const SectionFacts& section : sections) {
    if (all.texts == 0) all.first_text = section.mixture.first_text;
    all.texts += section.mixture.texts;
    all.has_fractions = all.has_fractions || section.mixture.has_fractions;
  }
  return all;
}

PointEvidence all_points(std::span<const SectionFacts> sections) {
  PointEvidence all = sections.front().points;
  for (const SectionFacts& section : sections) {
    const std::vector<ColumnPoints>& columns = section.points.columns;
    if (columns.size() != all.columns.size()) return {};
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (all.columns[column].grouped.word.empty())
        all.columns[column].grouped = columns[column].grouped;
      all.columns[column].small = all.columns[column].small || columns[column].small;
    }
  }
  return all;
}

}  // namespace

bool settle_guesses(std::span<const SectionFacts> sections, InputPlan& plan) {
  bool has_changed = false;
  const auto only_some = [&](const auto& have) {
    const bool differ = std::ranges::any_of(sections, have) && !std::ranges::all_of(sections, have);
    has_changed = has_changed || differ;
    return differ;
  };
  if (only_some([](const SectionFacts& each) { return each.layout.index_base == 0; }))
    plan.options.index_base = 0;
  if (only_some([](const SectionFacts& each) { return each.points.has_decimal_comma; }))
    plan.options.decimal = "comma";
  // A section of numbers alone would take 01 and 1 for one class.
  if (all_labels(sections).texts > 0 && only_some([](const SectionFacts& each) {
        return each.mixture.texts > 0 || each.shape.rows == 0;
      }))
    plan.has_text_labels = true;
  return has_changed;
}

std::vector<std::uint64_t> columns_of_numbers(std::span<const SectionFacts> sections) {
  std::size_t width = 0;
  for (const SectionFacts& section : sections)
    width = std::max(width, section.layout.column_roles.size());
  std::vector<std::uint64_t> columns;
  for (std::size_t column = 0; column < width; ++column) {
    std::size_t categories = 0;
    bool has_values = false;
    for (const SectionFacts& section : sections) {
      const std::vector<std::string>& roles = section.layout.column_roles;
      if (column >= roles.size() || !is_category_role(roles[column])) continue;
      ++categories;
      has_values = has_values || roles[column] != undecided_role;
    }
    if (categories > 0 && (categories < sections.size() || !has_values)) columns.push_back(column);
  }
  return columns;
}

DataLayout merge_layouts(std::span<const SectionFacts> sections) {
  DataLayout all = static_cast<const DataLayout&>(sections.front().layout);
  std::ranges::replace(all.column_roles, undecided_role, std::string("category"));
  for (std::size_t column = 0; column < all.levels.size(); ++column) {
    std::set<std::string_view> levels;
    for (const SectionFacts& section : sections) {
      const std::vector<std::string>& own = section.layout.levels.at(column);
      levels.insert(own.begin(), own.end());
    }
    all.levels[column].assign(levels.begin(), levels.end());
    sort_levels(all.levels[column]);
  }
  return all;
}

std::vector<std::string> judge_sections(std::span<const SectionFacts> sections) {
  std::size_t rows = 0;
  for (const SectionFacts& section : sections) rows += section.shape.rows;
  std::vector<std::string> warnings;
  judge_points(all_points(sections), true, warnings);
  judge_mixture(all_labels(sections), rows, warnings);
  return warnings;
}

}  // namespace firstk
