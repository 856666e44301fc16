#include "bench/output/text_table.h"

#include <algorithm>
#include <utility>

#include "bench/output/text.h"

namespace firstk::lab {

void TextTable::add_row(std::vector<std::string> cells, std::string_view remark) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] = output::printable(cells[i]);
    widths_[i] = std::max(widths_[i], output::length(cells[i]));
  }
  rows_.push_back({std::move(cells), output::printable(remark)});
}

std::string TextTable::text(std::size_t width) const {
  std::size_t roomy = 0;
  for (const std::size_t column : widths_) roomy += column + 2;
  const std::string gap(roomy > width + 2 ? 1 : 2, ' ');

  std::string all;
  for (const Row& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      const std::string padding(widths_[i] - output::length(row.cells[i]), ' ');
      line += i == 0 ? row.cells[i] + padding : padding + row.cells[i];
      line += gap;
    }
    line += row.remark;
    line.erase(line.find_last_not_of(' ') + 1);
    all += line + '\n';
  }
  return all;
}

}  // namespace firstk::lab
