#include "lib/model/splits.h"

#include <algorithm>

#include "lib/base/random.h"

namespace firstk {

Bytes Splits::roles_of(std::span<const std::size_t> rows) const {
  constexpr std::uint64_t fold_stream = 0x666f6c64;
  if (count == 0) return {};
  std::vector<char> all(rows.size() * count, static_cast<char>(SplitRole::training));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (roles.empty()) {
      const std::size_t fold =
          (rows[i] + Random{seed, fold_stream, rows[i] / count}.below(count)) % count;
      all[(i * count) + fold] = static_cast<char>(SplitRole::held_out);
    } else {
      roles.copy(&all[i * count], count, rows[i] * count);
    }
  }
  return Bytes::adopt(std::move(all));
}

Splits Splits::within(std::span<const RowRange> ranges) const {
  Splits part{count, seed};
  for (const RowRange& range : ranges) {
    if (roles.empty()) {
      part.ends.insert(part.ends.end(), {range.begin, range.end});
    } else {
      part.roles.append(roles, range.begin * count, range.size() * count);
    }
  }
  return part;
}

std::optional<Bytes> Splits::all_roles(std::size_t rows) const {
  if (count > most_splits) return std::nullopt;
  if (roles.size() == rows * count) return Bytes::adopt(std::vector(roles.begin(), roles.end()));
  std::vector<std::size_t> numbers;
  for (std::size_t i = 0; i + 1 < ends.size(); i += 2) {
    for (std::size_t row = ends[i]; row < ends[i + 1] && numbers.size() <= rows; ++row)
      numbers.push_back(row);
  }
  if (!roles.empty() || numbers.size() != rows) return std::nullopt;
  return roles_of(numbers);
}

}  // namespace firstk
