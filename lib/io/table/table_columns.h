#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/base/option_names.h"
#include "lib/io/common/text_data.h"
#include "lib/io/table/table_head.h"

namespace firstk {

enum class ColumnRole : std::uint8_t { feature, label, weight, offset, exposure, ignored };

/// What a feature's column holds.
enum class ColumnKind : std::uint8_t {
  numbers,
  /// No value so far. It is read as a category.
  undecided,
  /// A category, in which a number is an error.
  text,
  /// A category by an option or by the model.
  levels,
};

/// What becomes of each column of a table.
struct TableColumns {
  std::vector<ColumnRole> roles;
  /// For each column that is a feature, its place among the features.
  std::vector<std::size_t> positions;
  std::size_t features = 0;
  /// One for each column. Those that the reader may still find to be text are `open`.
  std::vector<ColumnKind> kinds;
  std::vector<std::size_t> open;
  /// See LabelledData::kept.
  std::vector<std::size_t> kept;
  /// See ReadRequest.
  bool of_a_factor = false;
  /// Whether a model has fixed the features. Its rows need no labels.
  bool for_a_model = false;

  [[nodiscard]] std::string ignore_option() const {
    return of_a_factor ? spell_options("@ignore_a or @ignore_b") : option_name("ignore");
  }

  [[nodiscard]] bool is_category(std::size_t column) const {
    return kinds[column] != ColumnKind::numbers;
  }
  [[nodiscard]] bool has_offsets() const {
    return has(ColumnRole::offset) || has(ColumnRole::exposure);
  }
  /// Without any levels.
  [[nodiscard]] DataLayout layout(const TableHead& head) const;

  /// The first column with that role, or the number of columns.
  [[nodiscard]] std::size_t find(ColumnRole role) const;
  [[nodiscard]] bool has(ColumnRole role) const { return find(role) < roles.size(); }
  [[nodiscard]] std::size_t count(ColumnRole role) const;
};

/// Follows the options and the model's layout, and warns in `data`. Throws InputError.
TableColumns choose_columns(const TableHead& head, const ReadRequest& request, LabelledData& data);

}  // namespace firstk
