#include "master/api/matrix_data.h"

#include "lib/base/fail.h"
#include "lib/matrix/convert.h"

namespace firstk {

static_assert(static_cast<Element>(detail::Scalar::float32) == Element::float32 &&
              static_cast<Element>(detail::Scalar::int64) == Element::int64);

Factor factor_of(const detail::MatrixData& data, std::string name) {
  const auto bytes = [&](const void* first, std::size_t size) {
    return Bytes({static_cast<const std::byte*>(first), size}, data.owner);
  };
  Block stored{{data.rows, data.cols, static_cast<Element>(data.scalar), data.offsets != nullptr}};
  if (data.column_major) std::swap(stored.rows, stored.cols);
  if (stored.sparse) {
    stored.offsets = bytes(data.offsets, (stored.rows + 1) * sizeof(std::uint64_t));
    stored.columns = bytes(data.indices, stored.entries() * sizeof(std::uint32_t));
  }
  stored.values = bytes(data.values, stored.entries() * size_of(stored.element));
  if (!stored.well_formed()) {
    fail<InputError>("{} has over {} rows or columns, or indices that are unsorted or out of range",
                     name, max_dimension);
  }
  const Source source = source_of(stored);
  return {data.column_major ? source->transposed() : source, std::move(name)};
}

detail::MatrixData data_of(Block block) {
  if (block.element == Element::gf256) block = to_element(block, Element::int64);
  const auto owner = std::make_shared<const Block>(std::move(block));
  return {static_cast<detail::Scalar>(owner->element),
          owner->rows,
          owner->cols,
          false,
          owner->values.data(),
          owner->offsets.as<std::uint64_t>().data(),
          owner->columns.as<std::uint32_t>().data(),
          owner};
}

}  // namespace firstk
