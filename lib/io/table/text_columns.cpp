#include "lib/io/table/text_columns.h"

#include <algorithm>
#include <array>

#include "lib/io/common/text.h"

namespace firstk {
namespace {

/// Returns how many columns have their first value in the cursor's row.
std::size_t decide_by_row(const TableHead& head, FieldCursor& cursor, TableColumns& columns) {
  std::size_t decided = 0;
  for (std::size_t column = 0; column < head.width() && cursor.has_field(); ++column) {
    const std::string_view field = cursor.next_field();
    if (column == 0 && head.is_comment(field)) break;
    if (columns.kinds[column] != ColumnKind::undecided || kind_of(field) == FieldKind::missing)
      continue;
    const bool is_text = !is_number(field) && !is_like_an_amount(without_quotes(field));
    columns.kinds[column] = is_text ? ColumnKind::text : ColumnKind::numbers;
    ++decided;
  }
  return decided;
}

}  // namespace

bool is_like_an_amount(std::string_view word) {
  constexpr std::array<std::string_view, 10> marks{"-", "+", "(", ")", "R$",
                                                   "$", "%", " ", ",", "'"};
  const bool has_digit = std::ranges::any_of(word, is_digit);
  if (!has_digit || !starts_like_number(word.substr(word.starts_with("R$") ? 1 : 0))) return false;
  std::string rest(word);
  for (const std::string_view mark : marks) {
    // A dash between digits makes a range or a date.
    for (std::size_t at = 0;
         (at = rest.find(mark, at)) < (mark == "-" || mark == "+" ? 1 : rest.size());)
      rest.erase(at, mark.size());
  }
  // What is not ASCII may be a currency, a minus sign, a space or a digit.
  return std::ranges::all_of(rest, [](unsigned char letter) {
    return letter >= 0x80 || letter == '.' || is_digit(static_cast<char>(letter));
  });
}

void find_text_columns(const TableHead& head, bool is_whole, TableColumns& columns) {
  std::size_t undecided = 0;
  for (const std::size_t column : columns.open) {
    if (head.kinds[column] == FieldKind::number) continue;
    columns.kinds[column] = ColumnKind::undecided;
    ++undecided;
  }
  for (const std::string_view piece : head.body) {
    for (FieldCursor cursor(piece, head.separator); undecided > 0 && cursor.next_row();
         cursor.finish_row()) {
      undecided -= decide_by_row(head, cursor, columns);
    }
  }
  if (is_whole) std::ranges::replace(columns.kinds, ColumnKind::undecided, ColumnKind::numbers);
}

std::string advice_on_mixture(const TableHead& head, const TableColumns& columns,
                              std::size_t column) {
  if (columns.roles[column] != ColumnRole::feature) return "correct it, or choose another column";
  if (columns.for_a_model) return "correct it";
  const std::string name = head.option_value(column);
  return fmt::format("correct it{}, or leave the column out with {} {}",
                     columns.of_a_factor ? "" : phrase(", or give @categorical {}", name),
                     columns.ignore_option(), name);
}

}  // namespace firstk
