#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "firstk/data_format.h"
#include "lib/matrix/block.h"

namespace firstk {

inline constexpr int most_hash_bits = 26;

/// The role of a column of which one section has seen no value. It reads that as a category.
inline constexpr std::string_view undecided_role = "empty";

inline bool is_category_role(std::string_view role) {
  return role == "category" || role == undecided_role;
}

/// Where the columns of a table lie among a model's features.
class FeatureMap {
 public:
  struct Column {
    /// Among all columns of the table.
    std::size_t index = 0;
    bool is_category = false;
    /// Its feature, or the first of several.
    std::size_t first = 0;
    /// Empty for numbers, and where categories are hashed.
    std::span<const std::string> levels;
  };

  /// The layout must outlive it. Throws InputError where that contradicts itself.
  explicit FeatureMap(const DataLayout& layout);

  /// Those that have any features. A matrix or a LIBSVM file has none.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool has_categories() const { return has_categories_; }

  /// Such as "island", or "column 3".
  [[nodiscard]] std::string name_of(const Column& column) const;
  /// Such as "age" or "island=Dream", for a feature of any kind of input.
  [[nodiscard]] std::string name_of_feature(std::size_t feature) const;
  /// Such as "island (3 levels), sex (2 levels)".
  [[nodiscard]] std::string describe_categories() const;

  /// Rows of this map, as rows of one that has the same columns and at least these levels.
  [[nodiscard]] Block renumbered(Block rows, const FeatureMap& wider) const;

 private:
  const DataLayout& layout_;
  std::vector<Column> columns_;
  std::size_t first_hashed_ = 0;
  std::size_t size_ = 0;
  bool has_categories_ = false;
};

/// Whether the model adds a column to its scores.
bool has_offsets(const DataLayout& layout);

/// For a whole training input. Warns of likely identifiers, and throws InputError for an idle
/// option.
void judge_categories(const std::string& name, const DataLayout& layout, std::size_t rows,
                      std::vector<std::string>& warnings);

}  // namespace firstk
