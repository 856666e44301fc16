#pragma once

#include <gtest/gtest.h>

#include "tests/support/products.h"
#include "tests/support/program.h"

namespace firstk::test {

/// A folder with the inputs of a product, for tests of the program.
class MatmulFiles : public testing::Test {
 protected:
  /// matmul A.npy B.npy -o C.npy, and then `options`.
  [[nodiscard]] std::vector<std::string> matmul(const std::vector<std::string>& options) const {
    std::vector<std::string> arguments{"matmul", a_path, b_path, "-o", c_path};
    arguments.insert(arguments.end(), options.begin(), options.end());
    return arguments;
  }

  [[nodiscard]] testing::AssertionResult product_is_right() const {
    return ReferenceProduct(a, b).matches(load(c_path));
  }

  [[nodiscard]] std::ptrdiff_t files_in_folder() const {
    return std::distance(std::filesystem::directory_iterator(folder.root()), {});
  }

  TempFolder folder;
  Random random{13};
  Block a = random_block({120, 120}, random);
  Block b = random_block({120, 5}, random);
  std::string a_path = save(folder.path("A.npy"), a);
  std::string b_path = save(folder.path("B.npy"), b);
  std::string c_path = folder.path("C.npy");
};

}  // namespace firstk::test
