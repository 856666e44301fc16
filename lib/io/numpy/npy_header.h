#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace firstk {

struct NpyHeader {
  std::string dtype;  ///< Such as "<f8".
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::size_t data_offset = 0;
};

/// `content` must start with the magic string. Throws InputError.
NpyHeader read_npy_header(const std::string& path, std::string_view content);

}  // namespace firstk
