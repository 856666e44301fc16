#include "lib/io/categories/feature_map.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

/// Whether many levels are all a number and the same word, as "123 kW" and "EUR 12" are.
bool are_amounts_with_a_unit(std::span<const std::string> levels) {
  constexpr std::size_t many = 50;
  std::set<std::string_view> units;
  for (const std::string_view level : levels) {
    if (level.empty()) continue;
    const std::string_view left = level.substr(0, level.find(' '));
    const std::string_view right = level.substr(std::min(left.size() + 1, level.size()));
    if (parse_real(left).has_value() == parse_real(right).has_value()) return false;
    units.insert(parse_real(left) ? right : left);
  }
  return levels.size() >= many && units.size() == 1 && !units.begin()->empty();
}

}  // namespace

FeatureMap::FeatureMap(const DataLayout& layout) : layout_(layout) {
  const std::vector<std::string>& roles = layout.column_roles;
  const auto categories = static_cast<std::size_t>(std::ranges::count_if(roles, is_category_role));
  const bool is_hashed = layout.hash_bits != 0;
  if (layout.levels.size() != (is_hashed ? 0 : categories) || layout.hash_bits < 0 ||
      layout.hash_bits > most_hash_bits)
    fail<InputError>("the model's levels do not match its columns; train it again");
  has_categories_ = categories > 0;
  auto levels = layout.levels.begin();
  for (std::size_t index = 0; index < roles.size(); ++index) {
    const bool is_category = is_category_role(roles[index]);
    if (!is_category && roles[index] != "feature") continue;
    Column& column = columns_.emplace_back(Column{index, is_category, size_});
    if (is_category && !is_hashed) column.levels = *levels++;
    size_ += is_category ? column.levels.size() : 1;
  }
  first_hashed_ = size_;
  if (!is_hashed || !has_categories_) return;
  size_ += std::size_t{1} << static_cast<unsigned>(layout.hash_bits);
  for (Column& column : columns_) {
    if (column.is_category) column.first = first_hashed_;
  }
}

std::string FeatureMap::name_of(const Column& column) const {
  const std::vector<std::string>& names = layout_.column_names;
  if (column.index < names.size() && !names[column.index].empty()) return names[column.index];
  return fmt::format("column {}", column.index + 1);
}

std::string FeatureMap::name_of_feature(std::size_t feature) const {
  if (columns_.empty()) return fmt::format("feature {}", feature + layout_.index_base);
  if (feature >= first_hashed_) return fmt::format("hash {}", feature - first_hashed_);
  if (!has_categories_) return name_of(columns_[feature]);
  const Column& column = *std::ranges::find_if(columns_, [&](const Column& each) {
    return feature >= each.first &&
           feature < each.first + (each.is_category ? each.levels.size() : 1);
  });
  if (!column.is_category) return name_of(column);
  const std::string& level = column.levels[feature - column.first];
  return fmt::format("{}={}", name_of(column), level.empty() ? "(missing)" : level);
}

std::string FeatureMap::describe_categories() const {
  constexpr std::size_t longest = 300;
  std::string text;
  for (const Column& column : columns_) {
    if (!column.is_category) continue;
    if (text.size() > longest) return text + ", and more";
    const std::size_t count = column.levels.size();
    text += fmt::format(
        "{}{} ({})", text.empty() ? "" : ", ", on_one_line(name_of(column)),
        count == 0 ? "hashed" : fmt::format("{} level{}", count, count == 1 ? "" : "s"));
  }
  return text;
}

Block FeatureMap::renumbered(Block rows, const FeatureMap& wider) const {
  std::vector<std::uint32_t> places(size_);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Column& from = columns_[i];
    const Column& to = wider.columns_.at(i);
    std::unordered_map<std::string_view, std::size_t> index;
    for (const std::string& level : to.levels) index.emplace(level, index.size());
    if (!from.is_category) places[from.first] = static_cast<std::uint32_t>(to.first);
    for (std::size_t k = 0; k < from.levels.size(); ++k)
      places[from.first + k] = static_cast<std::uint32_t>(to.first + index.at(from.levels[k]));
  }
  std::vector<std::uint32_t> columns(rows.entries());
  std::ranges::transform(rows.columns.as<std::uint32_t>(), columns.begin(),
                         [&](std::uint32_t column) { return places[column]; });
  rows.columns = Bytes::adopt(std::move(columns));
  rows.cols = wider.size();
  return rows;
}

bool has_offsets(const DataLayout& layout) {
  return std::ranges::any_of(layout.column_roles, [](const std::string& role) {
    return role == "offset" || role == "exposure";
  });
}

void judge_categories(const std::string& name, const DataLayout& layout, std::size_t rows,
                      std::vector<std::string>& warnings) {
  constexpr std::size_t too_many_for_chance = 10;
  const FeatureMap map(layout);
  if (layout.hash_bits > 0 && !map.has_categories())
    fail<InputError>("{} has no categories to @hash; name some with @categorical", name);
  for (const FeatureMap::Column& column : map.columns()) {
    if (are_amounts_with_a_unit(column.levels)) {
      warnings.push_back(fmt::format(
          "{}: {} has {} levels such as {}; if they are amounts, remove the unit", name,
          excerpt(map.name_of(column)), column.levels.size(), excerpt(column.levels[0])));
    }
    if (column.levels.size() < too_many_for_chance || 5 * column.levels.size() < 4 * rows) continue;
    warnings.push_back(phrase(
        "{}: {} has {} levels in {} rows, so it is likely an identifier; if it is, leave it out",
        name, excerpt(map.name_of(column)), column.levels.size(), rows));
  }
}

}  // namespace firstk
