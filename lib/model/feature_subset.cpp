#include "lib/model/feature_subset.h"

#include <algorithm>
#include <bit>

#include "lib/matrix/simd.h"

namespace firstk {

FeatureSubset::FeatureSubset(std::span<const std::uint64_t> features)
    : size_(features.size()), words_((features.back() / 32) + 2) {
  for (const std::uint64_t feature : features) words_[feature / 32].bits |= 1U << (feature % 32);
  for (std::size_t i = 1; i < words_.size(); ++i)
    words_[i].before =
        words_[i - 1].before + static_cast<std::uint32_t>(std::popcount(words_[i - 1].bits));
}

Block FeatureSubset::narrow(const Block& sparse) const {
  return with_number_type(sparse.element, [&]<class T>(T) {
    const Buffer value_memory(sparse.values.size());
    const Buffer column_memory(sparse.columns.size());
    T* const values = value_memory.as<T>().data();
    std::uint32_t* const columns = column_memory.as<std::uint32_t>().data();
    std::vector<std::uint64_t> offsets(sparse.rows + 1);
    vectorized([&, words = words_.data(), last = words_.size() - 1] {
      std::size_t next = 0;
      for (std::size_t i = 0; i < sparse.rows; ++i) {
        const Row<T> row = sparse.row<T>(i);
        // Every entry is written, and only some are kept, since a branch could not be predicted.
        for (std::size_t e = 0; e < row.values.size(); ++e) {
          const Word word = words[std::min<std::size_t>(row.columns[e] / 32, last)];
          const std::uint32_t up_to_it = word.bits << (31 - (row.columns[e] % 32));
          values[next] = row.values[e];
          columns[next] = word.before + static_cast<std::uint32_t>(std::popcount(up_to_it)) - 1;
          next += up_to_it >> 31U;
        }
        offsets[i + 1] = next;
      }
    });
    const std::size_t entries = offsets.back();
    return Block{{sparse.rows, size_, sparse.element, true},
                 value_memory.bytes().slice(0, entries * sizeof(T)),
                 column_memory.bytes().slice(0, entries * sizeof(std::uint32_t)),
                 Bytes::adopt(std::move(offsets))};
  });
}

}  // namespace firstk
