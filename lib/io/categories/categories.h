#pragma once

#include <memory>

#include "lib/io/categories/level_coder.h"
#include "lib/io/labelled_data.h"

namespace firstk {

/// The categorical columns of a table that is being read. A reader fills a dense block, in which
/// each of their cells has its code. `finish` turns that into sparse rows, with one entry for each
/// cell, however many levels there are.
class Categories {
 public:
  /// `model` is null for training data, and else decides the levels and the hashing. It must
  /// outlive this. Throws InputError.
  Categories(std::size_t positions, const DataLayout* model, std::optional<int> hash_bits);

  /// Makes the feature at this position a category. Its levels get sorted, unless they are to keep
  /// the order of their codes.
  void add(std::size_t position, bool keeps_order = false);
  [[nodiscard]] bool has(std::size_t position) const { return columns_[position].coder != nullptr; }
  [[nodiscard]] LevelCoder& coder(std::size_t position) const { return *columns_[position].coder; }

  /// Sets the features of `data`. For training data it completes the layout, whose roles must be
  /// set. For a model, it warns of levels that the model lacks.
  void finish(const Block& cells, LabelledData& data) const;

 private:
  struct Column {
    std::unique_ptr<LevelCoder> coder;
    bool keeps_order = false;
  };

  [[nodiscard]] std::vector<std::vector<std::size_t>> rows_of_each_code(const Block& cells) const;

  std::vector<Column> columns_;
  const DataLayout* model_;
  int hash_bits_;
};

}  // namespace firstk
