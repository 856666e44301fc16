#include "master/jobs/matmul/factor.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/matrix/reductions.h"

namespace firstk {

void refuse_overflow(const Block& product) {
  if (const std::optional<Entry> entry = find_non_finite(product)) {
    fail<RunError>("the product overflows {} at row {}, column {}; scale the matrices down",
                   name_of(product.element), entry->row + 1, entry->column + 1);
  }
}

Shape result_shape(const Shape& a, const Shape& b) {
  return {a.rows, b.cols, a.element == b.element ? a.element : Element::float64,
          a.sparse && b.sparse};
}

void check_shapes(const Shape& a, std::string_view a_name, const Shape& b, std::string_view b_name,
                  int power, Transposable transposable) {
  if (std::max({a.rows, a.cols, b.rows, b.cols}) > max_dimension) {
    fail<InputError>("a matrix can have at most {} rows or columns", max_dimension);
  }
  if (power != 1 && a.rows != a.cols) {
    fail<InputError>("@power needs a square matrix, and {} is {}x{}", a_name, a.rows, a.cols);
  }
  if (a.cols != b.rows) {
    std::string remedy = "check the matrices and their order";
    if (transposable.a && a.rows == b.rows)
      remedy = spell_options("try @transpose_a, or leave it out if it was given");
    if (transposable.b && a.cols == b.cols)
      remedy = spell_options("try @transpose_b, or leave it out if it was given");
    fail<InputError>(
        "shapes do not match: {} is {}x{} and {} is {}x{}, but the first must have as "
        "many columns as the second has rows; {}",
        a_name, a.rows, a.cols, b_name, b.rows, b.cols, remedy);
  }
  const Shape result = result_shape(a, b);
  const double bytes =
      static_cast<double>(result.rows * result.cols) * static_cast<double>(size_of(result.element));
  if (!result.sparse && bytes > static_cast<double>(physical_memory())) {
    fail<InputError>(
        "the {}x{} result needs {}, and this machine has {}; multiply by fewer columns "
        "of {} at a time",
        a.rows, b.cols, describe_bytes(bytes),
        describe_bytes(static_cast<double>(physical_memory())), b_name);
  }
}

}  // namespace firstk
