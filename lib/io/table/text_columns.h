#pragma once

#include "lib/io/table/table_columns.h"

namespace firstk {

/// Whether a word that is no number yet looks like an amount, as 1,234.5 or $12 or 3.5% do. A
/// column of those must not pass for a category.
bool is_like_an_amount(std::string_view word);

/// Gives each open column its kind, by the first rows or else by its first value. `is_whole` says
/// that no other section can have one.
void find_text_columns(const TableHead& head, bool is_whole, TableColumns& columns);

/// What an error says after a number in a column of text, or after text in one of numbers.
std::string advice_on_mixture(const TableHead& head, const TableColumns& columns,
                              std::size_t column);

}  // namespace firstk
