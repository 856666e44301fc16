#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>

#include "lib/base/fail.h"
#include "lib/io/common/size_limits.h"
#include "lib/matrix/row_source.h"
#include "lib/matrix/spooled_rows.h"

namespace firstk {

/// Rows and columns count from 0.
template <class T>
struct SparseEntry {
  std::uint32_t row = 0;
  std::uint32_t column = 0;
  T value = 0;
};

/// False where the sum overflows.
template <class T>
bool add_to(T& sum, T value) {
  if constexpr (std::is_integral_v<T>) {
    return !__builtin_add_overflow(sum, value, &sum);
  } else {
    return std::isfinite(sum += value);
  }
}

/// Makes sparse rows of entries that come in any order. Duplicates are summed, and zeros dropped.
template <class T>
class SparseAssembly {
 public:
  /// Throws InputError for a shape that would take far more room than its entries.
  SparseAssembly(const std::string& name, const Shape& shape, std::size_t most_entries)
      : name_(name), shape_(shape) {
    if (shape.rows > dimension_allowed_for(most_entries)) {
      fail<InputError>(
          "{}: {} rows for {} entries are above the limit of {}, or {} for each entry; "
          "correct the size, or number the rows without gaps",
          name, shape.rows, most_entries, dimension_always_allowed, dimension_per_entry);
    }
    entries_.reserve(most_entries);
  }

  void add(const SparseEntry<T>& entry) {
    if (entry.value != 0) entries_.push_back(entry);
  }

  /// The sum of bools is 1. Throws InputError for a sum that overflows.
  Source finish(bool bools = false) && {
    const auto by_column = [](const auto& a, const auto& b) { return a.column < b.column; };
    SpooledRows<T> rows = sort_by_row();
    SpoolVector<SparseEntry<T>> row;
    std::size_t kept = 0;  // Rows only shrink, so they are rewritten in place.
    for (std::uint32_t i = 0; i < shape_.rows; ++i) {
      row.clear();
      for (std::size_t e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        row.push_back({i, rows.columns[e], rows.values[e]});
      }
      // Stable, so that duplicates are summed in the file's order.
      if (!std::is_sorted(row.begin(), row.end(), by_column)) {
        std::stable_sort(row.begin(), row.end(), by_column);
      }
      rows.offsets[i] = kept;
      for (std::size_t e = 0; e < row.size();) {
        SparseEntry<T> total = row[e++];
        for (; e < row.size() && row[e].column == total.column; ++e) {
          if (bools || add_to(total.value, row[e].value)) continue;
          fail<InputError>(
              "{}: the sum of the entries for row {}, column {} is no finite {}; correct them",
              name_, i + 1, total.column + 1, name_of(shape_.element));
        }
        if (total.value == 0) continue;
        rows.columns[kept] = total.column;
        rows.values[kept++] = total.value;
      }
    }
    rows.offsets.back() = kept;
    rows.columns.resize(kept);
    rows.values.resize(kept);
    return source_of(std::move(rows).finish(shape_.cols));
  }

 private:
  // A counting sort, which keeps the order within each row.
  SpooledRows<T> sort_by_row() {
    const SpoolVector<SparseEntry<T>> entries = std::move(entries_);
    SpooledRows<T> rows(shape_.rows, entries.size());
    for (const SparseEntry<T>& entry : entries) ++rows.offsets[entry.row];
    std::partial_sum(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
      const std::uint64_t slot = --rows.offsets[entry->row];
      rows.columns[slot] = entry->column;
      rows.values[slot] = entry->value;
    }
    return rows;
  }

  std::string name_;
  Shape shape_;
  SpoolVector<SparseEntry<T>> entries_;
};

}  // namespace firstk
