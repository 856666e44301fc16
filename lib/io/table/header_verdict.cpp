#include "lib/io/table/header_verdict.h"

#include <algorithm>
#include <set>

#include "lib/io/common/text.h"
#include "lib/io/table/table_fields.h"

namespace firstk {
namespace {

bool has_mark(std::string_view word) { return word.find_first_of(".,") != std::string_view::npos; }

bool is_year(std::string_view word) {
  const int year = parse_integer<int>(word).value_or(0);
  return year >= 1900 && year <= 2100;
}

template <class Test>
bool any_in(std::span<const SampleRow> rows, std::size_t column, const Test& test) {
  return std::ranges::any_of(rows, [&](const SampleRow& row) {
    return static_cast<bool>(test(without_quotes(row.fields[column])));
  });
}

// What the first row has above the columns of numbers.
struct Headings {
  std::size_t names = 0;
  // Such as 1st, or a number with a typing error.
  std::size_t near_numbers = 0;
  std::vector<std::size_t> number_columns;
  std::vector<double> numbers;

  Headings(const SampleRow& first, std::span<const SampleRow> below) {
    for (std::size_t column = 0; column < first.fields.size(); ++column) {
      const std::string_view word = without_quotes(first.fields[column]);
      const FieldKind kind = kind_of(word);
      if (kind == FieldKind::missing || !any_in(below, column, is_number)) continue;
      if (kind == FieldKind::text ||
          (parse_boolean(word) && !any_in(below, column, parse_boolean))) {
        ++(starts_like_number(word) ? near_numbers : names);
      } else {
        number_columns.push_back(column);
        numbers.push_back(parse_real(word).value_or(parse_number(word, ',').value_or(0)));
      }
    }
  }

  // As years or wavelengths do.
  [[nodiscard]] bool numbers_ascend() const {
    return numbers.size() >= 2 &&
           number_columns.back() - number_columns.front() + 1 == numbers.size() &&
           std::ranges::adjacent_find(numbers, std::greater_equal<>()) == numbers.end();
  }

  // As the names that pandas makes up do.
  [[nodiscard]] bool numbers_count(const SampleRow& first) const {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (without_quotes(first.fields[number_columns[i]]) != std::to_string(i)) return false;
    }
    return numbers_ascend() || first.fields.size() == 1;
  }
};

bool has_known_names(const SampleRow& first, std::span<const SampleRow> below,
                     std::span<const std::string> known_names) {
  std::set<std::string_view> unseen(known_names.begin(), known_names.end());
  std::size_t matches = 0;
  for (const std::string_view field : first.fields) {
    if (unseen.erase(text_of_field(field)) == 0) continue;
    const auto repeats = [&](const SampleRow& row) {
      return std::ranges::count(row.fields, field) > 0;
    };
    if (kind_of(field) == FieldKind::text && std::ranges::none_of(below, repeats)) return true;
    ++matches;
  }
  return matches >= 2 && matches == first.fields.size();
}

// Whether a column of classes starts with a word that never comes again.
bool has_lone_word(const SampleRow& first, std::span<const SampleRow> below) {
  constexpr std::size_t rows_per_class = 10;
  for (std::size_t column = 0; column < first.fields.size(); ++column) {
    if (kind_of(first.fields[column]) != FieldKind::text) continue;
    std::set<std::string_view> words;
    for (const SampleRow& row : below) words.insert(row.fields[column]);
    if (!words.contains(first.fields[column]) && words.size() * rows_per_class <= below.size()) {
      return true;
    }
  }
  return false;
}

// Whether most words of the first row are levels of their columns, and that row is not repeated.
bool comes_again(const SampleRow& first, std::span<const SampleRow> below) {
  std::size_t levels = 0;
  for (std::size_t column = 0; column < first.fields.size(); ++column) {
    levels += static_cast<std::size_t>(std::ranges::any_of(below, [&](const SampleRow& row) {
      return row.fields[column] == first.fields[column] && row.fields != first.fields;
    }));
  }
  return 2 * levels > first.fields.size();
}

HeaderVerdict judge_numbers(const SampleRow& first, std::span<const SampleRow> below,
                            const Headings& headings) {
  const std::vector<std::size_t>& columns = headings.number_columns;
  const auto whole_above_fractions = [&](std::size_t column) {
    return !has_mark(first.fields[column]) && any_in(below, column, has_mark);
  };
  const auto lone_year = [&](std::size_t column) {
    return is_year(without_quotes(first.fields[column])) &&
           !any_in(below.first(1), column, is_year);
  };
  // Fewer may well be data, and the last column may be whole labels.
  const bool stands_out =
      columns.size() >= 3 && std::all_of(columns.begin(), columns.end() - 1, whole_above_fractions);
  const bool lone_word = has_lone_word(first, below);
  if (headings.numbers_count(first)) {
    if (lone_word || first.fields.front().empty()) return HeaderVerdict::header;
    if (stands_out) return HeaderVerdict::doubtful_header;
    if (columns.size() >= 3 || whole_above_fractions(columns.back()))
      return HeaderVerdict::doubtful_data;
  }
  const bool years = columns.size() >= 2 && std::ranges::all_of(columns, lone_year);
  const bool numbered = (lone_word || stands_out) && headings.numbers_ascend();
  return years || numbered ? HeaderVerdict::doubtful_data : HeaderVerdict::data;
}

}  // namespace

HeaderVerdict judge_first_row(const SampleRow& first, std::span<const SampleRow> below,
                              std::span<const std::string> known_names) {
  if (has_known_names(first, below, known_names)) return HeaderVerdict::header;
  const Headings headings(first, below);
  const std::size_t numbers = headings.numbers.size();
  if (headings.names + headings.near_numbers == 0) {
    if (numbers > 0) return judge_numbers(first, below, headings);
    const auto has_number = [](const SampleRow& row) { return row.count(FieldKind::number) > 0; };
    const bool only_text = first.count(FieldKind::text) > 0 && !has_number(first) &&
                           std::ranges::none_of(below, has_number);
    if (!only_text) return HeaderVerdict::data;
    const auto is_known = [&](std::string_view field) {
      return std::ranges::count(known_names, text_of_field(field)) > 0;
    };
    const bool is_header =
        std::ranges::any_of(first.fields, is_known) || !comes_again(first, below);
    return is_header ? HeaderVerdict::header : HeaderVerdict::doubtful_data;
  }
  if (headings.names > 0 && numbers == 0) return HeaderVerdict::header;
  if (numbers == 0 || headings.names > numbers) return HeaderVerdict::doubtful_header;
  const bool numbered = headings.near_numbers == 0 && headings.numbers_ascend();
  return numbered ? HeaderVerdict::doubtful_header : HeaderVerdict::data;
}

}  // namespace firstk
