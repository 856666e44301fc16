#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/console.h"
#include "cli/dialect_options.h"
#include "lib/io/matrix_file.h"
#include "master/jobs/matmul/factor.h"

namespace firstk::cli {

/// A factor as the command line names it.
struct Input {
  std::string path;
  bool transpose = false;
  std::vector<std::string> ignore;
};

struct OpenInput : Input {
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] std::string name() const;
  /// Lets go of the file, whose text may be large.
  Factor load();

  MatrixFile file;
};

struct FactorArguments {
  Input a;
  Input b;
  DialectArguments dialect;

  [[nodiscard]] bool any_option() const;
  /// Throws InputError.
  [[nodiscard]] std::pair<OpenInput, OpenInput> open(Console& console) const;
  /// These take 0 for A and 1 for B.
  [[nodiscard]] OpenInput open(Console& console, std::size_t index) const;
  [[nodiscard]] ReadOptions read_options(std::size_t index) const;
};

/// All but the paths.
void add_factor_options(std::vector<Option>& options, FactorArguments& arguments);

}  // namespace firstk::cli
