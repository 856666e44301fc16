#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace firstk::test {

using Members = std::vector<std::pair<std::string, std::string>>;

/// By "gzip", "bzip2", "xz" or "zstd".
std::string compressed(const std::string& filter, std::string_view content);

/// In the format "zip", which is deflated, or "ustar".
std::string archived(const std::string& format, const Members& members);

/// A .npy file of these items, with `shape` between the brackets.
template <class T>
std::string npy_of(std::string_view dtype, std::string_view shape, const std::vector<T>& items) {
  const std::string header = "{'descr':'" + std::string(dtype) +
                             "','fortran_order':False,'shape':(" + std::string(shape) + ")}";
  std::string file =
      std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header;
  for (const T& item : items) file.append(reinterpret_cast<const char*>(&item), sizeof(T));
  return file;
}

/// The members of a SciPy sparse matrix of 2 x 3 with three entries. `first` and `second` are
/// indptr and indices, or for "coo" the rows and columns.
Members sparse_members(const std::string& format, const std::vector<int>& first,
                       const std::vector<int>& second);

}  // namespace firstk::test
