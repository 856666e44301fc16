#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lib/io/common/text_file.h"

namespace firstk {

/// What holds for every line of a LIBSVM file.
struct LibsvmRules {
  bool labelled = true;
  /// Indices outside [least_index, most_index] are errors.
  std::size_t least_index = 0;
  std::size_t most_index = 0;
  /// Entries from this index on are left out.
  std::size_t first_unknown_index = SIZE_MAX;
  /// A column is its index minus this, modulo 2^32.
  std::uint32_t index_base = 1;
};

/// Room for as many entries as the chunk has colons, and as many rows as it has lines.
struct LibsvmOutput {
  double* values = nullptr;
  std::uint32_t* columns = nullptr;
  /// The number of entries of each row.
  std::uint64_t* lengths = nullptr;
  std::string_view* labels = nullptr;
};

struct LibsvmCounts {
  std::size_t rows = 0;
  std::size_t entries = 0;
  std::size_t blank_lines = 0;
  std::size_t unknown_entries = 0;
  /// Both count entries that were left out too.
  std::size_t largest_index = 0;
  bool has_index_zero = false;
};

/// Whether the first row of the text starts with a label.
bool starts_with_label(std::string_view text);

/// Parses whole lines of `file`. Sorts each row and leaves out zeros. Throws InputError.
LibsvmCounts parse_libsvm_rows(const TextFile& file, std::string_view chunk,
                               const LibsvmRules& rules, const LibsvmOutput& output);

}  // namespace firstk
