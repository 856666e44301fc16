#include "lib/io/table/row_index.h"

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

// Whether the first feature counts the rows from 0 or 1, those that were dropped included.
bool counts_rows(const Block& features, const std::vector<bool>& dropped) {
  if (features.element != Element::float64) return false;
  std::size_t line = 0;
  std::optional<double> start;
  for (std::size_t row = 0; row < features.rows; ++row, ++line) {
    while (!dropped.empty() && dropped[line]) ++line;
    const double offset = features.row<double>(row).values[0] - static_cast<double>(line);
    if (offset != start.value_or(offset)) return false;
    start = offset;
  }
  return features.rows >= 2 && (start == 0 || start == 1);
}

}  // namespace

void check_for_row_index(const std::function<std::string()>& place, const TableHead& head,
                         const TableColumns& columns, const Block& features, LabelledData& data) {
  constexpr std::array<std::string_view, 7> index_names{"id",    "index",  "idx",     "row",
                                                        "rowid", "row_id", "rownames"};
  constexpr std::size_t too_many_for_chance = 10;
  const std::string name = head.names.empty() ? "" : lower_case(head.names.front());
  const bool unnamed = !head.names.empty() && (name.empty() || name == "unnamed: 0");
  const bool named_index = std::ranges::find(index_names, name) != index_names.end();
  const bool counts = !columns.is_category(0) && counts_rows(features, data.dropped);
  const std::string remedy =
      fmt::format("leave it out with {} {}", columns.ignore_option(), head.option_value(0));
  if (unnamed || (named_index && counts)) {
    fail<InputError>(
        "{}: this looks like a row index, not a feature; {}, or give it another name to keep it",
        place(), remedy);
  }
  if (named_index || (counts && features.rows >= too_many_for_chance)) {
    data.warnings.push_back(
        fmt::format("{}: this feature looks like a row index; if it is, {}", place(), remedy));
  }
}

}  // namespace firstk
