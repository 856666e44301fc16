#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "lib/base/bytes.h"

// A systematic Reed–Solomon code on a Cauchy matrix over GF(2^8).

namespace firstk {

inline constexpr std::size_t most_shards = 256;

/// `count` shards, of which any `needed` give the bytes back.
std::vector<Bytes> cut_into_shards(const Bytes& bytes, std::size_t needed, std::size_t count);

/// From exactly as many shards as are needed, of equal size, by their index. The result is padded
/// with zeros to their total size.
Bytes join_shards(const std::map<std::size_t, Bytes>& shards);

}  // namespace firstk
