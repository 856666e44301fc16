#pragma once

#include <string>
#include <vector>

#include "lib/io/matrix_file.h"
#include "lib/matrix/convert.h"

namespace firstk::test {

inline Block load_matrix(const std::string& path) { return open_matrix(path).load()->read_all(); }

/// Every value, zeros included, row by row.
template <class T = double>
std::vector<T> values_of(const Block& block) {
  const Block dense = to_dense(to_element(block, element_of<T>));
  const auto values = dense.values.as<T>();
  return {values.begin(), values.end()};
}

}  // namespace firstk::test
