#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace firstk::lab {

/// Columns for a terminal, the first aligned left and the others right. Control characters and
/// invalid UTF-8 are replaced.
class TextTable {
 public:
  /// Rows may differ in length. The remark follows the last cell and widens no column, so a row
  /// without cells is a free line.
  void add_row(std::vector<std::string> cells, std::string_view remark = {});

  /// Columns are two spaces apart, or one where they would otherwise exceed `width`.
  [[nodiscard]] std::string text(std::size_t width = 120) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::string remark;
  };
  std::vector<std::size_t> widths_;
  std::vector<Row> rows_;
};

}  // namespace firstk::lab
