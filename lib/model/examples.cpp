#include "lib/model/examples.h"

#include <algorithm>

#include "lib/matrix/convert.h"

namespace firstk {

Examples Examples::slice(RowRange range) const {
  Examples part{features.slice(range), labels, weights, offsets, splits};
  for (Bytes* array : arrays(part)) {
    if (array->size() == 0) continue;
    const std::size_t width = array->size() / rows();
    *array = array->slice(range.begin * width, range.size() * width);
  }
  return part;
}

Examples Examples::with_rows(Block gathered, std::span<const std::size_t> chosen) const {
  const auto gather = [&](const Bytes& all) {
    if (all.size() == 0) return Bytes();
    const Buffer some(chosen.size() * sizeof(double));
    std::ranges::transform(chosen, some.as<double>().begin(),
                           [&](std::size_t row) { return all.as<double>()[row]; });
    return some.bytes();
  };
  return {std::move(gathered), gather(labels), gather(weights), gather(offsets)};
}

bool Examples::well_formed() const {
  const std::size_t bytes = rows() * sizeof(double);
  return labels.size() == bytes && (weights.size() == 0 || weights.size() == bytes) &&
         (offsets.size() == 0 || offsets.size() == bytes) &&
         splits.size() == rows() * split_count();
}

Examples stack_examples(std::span<const Examples> parts) {
  if (parts.size() == 1) return parts.front();
  std::vector<Block> features(parts.size());
  std::ranges::transform(parts, features.begin(), &Examples::features);
  Examples all{stack_rows(features)};
  const auto arrays = Examples::arrays(all);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    std::vector<std::byte> joined;
    for (const Examples& part : parts) {
      const std::span<const std::byte> more = Examples::arrays(part)[i]->view();
      joined.insert(joined.end(), more.begin(), more.end());
    }
    *arrays[i] = Bytes::adopt(std::move(joined));
  }
  return all;
}

}  // namespace firstk
