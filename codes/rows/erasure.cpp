#include "codes/rows/erasure.h"

#include <algorithm>

#include "lib/matrix/gf256.h"

namespace firstk {
namespace {

void append_row(std::vector<std::uint8_t>& matrix, std::size_t index, std::size_t needed) {
  constexpr std::uint64_t inverse = 254;
  for (std::size_t j = 0; j < needed; ++j) {
    matrix.push_back(index < needed ? static_cast<std::uint8_t>(index == j)
                                    : gf256::power(static_cast<std::uint8_t>(index ^ j), inverse));
  }
}

}  // namespace

std::vector<Bytes> cut_into_shards(const Bytes& bytes, std::size_t needed, std::size_t count) {
  const std::size_t size = (bytes.size() + needed - 1) / needed;
  const Buffer padded(size * needed);
  std::fill(std::copy_n(bytes.data(), bytes.size(), padded.data()), padded.data() + padded.size(),
            std::byte{0});
  std::vector<std::uint8_t> weights;
  for (std::size_t index = needed; index < count; ++index) append_row(weights, index, needed);
  const Block plain = dense_block(Element::gf256, needed, size, padded.bytes());
  const Block parity =
      gf256::product(dense_block(count - needed, needed, std::move(weights)), plain);
  std::vector<Bytes> shards;
  for (const Block& part : {plain, parity}) {
    for (std::size_t i = 0; i < part.rows; ++i) shards.push_back(part.slice({i, i + 1}).values);
  }
  return shards;
}

Bytes join_shards(const std::map<std::size_t, Bytes>& shards) {
  const std::size_t needed = shards.size();
  const std::size_t size = shards.begin()->second.size();
  const Buffer at_hand(needed * size);
  std::vector<std::uint8_t> rows;
  std::vector<std::uint8_t> identity;
  std::size_t place = 0;
  for (const auto& [index, shard] : shards) {
    append_row(rows, index, needed);
    append_row(identity, place, needed);
    std::copy_n(shard.data(), size, at_hand.data() + (place++ * size));
  }
  return gf256::product(dense_block(needed, needed, gf256::solve(needed, rows, identity).value()),
                        dense_block(Element::gf256, needed, size, at_hand.bytes()))
      .values;
}

}  // namespace firstk
