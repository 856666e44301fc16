#include "lib/sections/matrix_passes.h"

#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"
#include "lib/wire/wire_error.h"

namespace firstk {

Numbers run_pass(const NormPass& pass, const Block& features) {
  Source source = source_of(features);
  if (pass.of_columns) source = source->transposed();
  Numbers numbers{std::vector<double>(source->shape().rows)};
  converted(source, Element::float64, true)
      ->for_each_piece([&](std::size_t first, const Block& piece) {
        row_norms(piece, std::span(numbers.values).subspan(first));
      });
  for (std::size_t row = 0; features.sparse && !pass.of_columns && row < features.rows; ++row) {
    numbers.values.push_back(
        static_cast<double>(features.entries_before(row + 1) - features.entries_before(row)));
  }
  return numbers;
}

Numbers run_pass(const RightProbePass& pass, const Block& features, const ProbeVector& vector) {
  if (vector.values.size() < features.cols) throw WireError("a vector does not fit its matrix");
  return {probe_right(features, vector.values, pass.arithmetic)};
}

Numbers run_pass(const LeftProbePass& pass, const Block& features) {
  if (pass.weights.empty()) return {};
  if (pass.weights.size() != features.rows) throw WireError("a vector does not fit its matrix");
  Numbers sum{std::vector<double>(features.cols)};
  probe_left(pass.weights, features, pass.arithmetic, sum.values);
  return sum;
}

}  // namespace firstk
