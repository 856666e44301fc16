#include "master/jobs/matmul/spread_matrix.h"

#include <cmath>

namespace firstk {
namespace {

Shape turned(Shape shape, bool is_transposed) {
  if (is_transposed) std::swap(shape.rows, shape.cols);
  return shape;
}

}  // namespace

SpreadMatrix::SpreadMatrix(SpreadInput& input, bool is_transposed)
    : RowSource(turned(input.shape(), is_transposed)),
      input_(input),
      is_transposed_(is_transposed) {
  if (shape().sparse || !is_transposed) {
    const std::vector<Numbers> sections = input.run_each([](std::size_t) { return NormPass{}; });
    if (shape().sparse) offsets_ = {0};
    for (std::size_t section = 0; section < sections.size(); ++section) {
      const std::vector<double>& numbers = sections[section].values;
      const std::size_t rows = std::min(input.index().rows_of(section).size(), numbers.size());
      std::copy_n(numbers.begin(), rows, std::back_inserter(norms_));
      for (std::size_t row = 0; shape().sparse && row < rows; ++row)
        offsets_.push_back(offsets_.back() + static_cast<std::size_t>(numbers.at(rows + row)));
    }
    input.require_rows(norms_.size());
  }
  if (!is_transposed) return;
  norms_.assign(shape().rows, 0);
  for (const Numbers& section : input.run_each([](std::size_t) { return NormPass{true}; })) {
    for (std::size_t column = 0; column < section.values.size(); ++column)
      norms_.at(column) = std::hypot(norms_.at(column), section.values[column]);
  }
}

std::vector<double> SpreadMatrix::right(std::vector<double> x, ProbeArithmetic arithmetic) const {
  return is_transposed_ ? sum_input_rows(x, arithmetic) : input_.times(std::move(x), arithmetic);
}

std::vector<double> SpreadMatrix::left(std::vector<double> weights,
                                       ProbeArithmetic arithmetic) const {
  return is_transposed_ ? input_.times(std::move(weights), arithmetic)
                        : sum_input_rows(weights, arithmetic);
}

std::vector<double> SpreadMatrix::sum_input_rows(std::span<const double> weights,
                                                 ProbeArithmetic arithmetic) const {
  const auto pass_for = [&](std::size_t section) {
    const RowRange rows = input_.index().rows_of(section);
    const std::span<const double> own = weights.subspan(rows.begin, rows.size());
    LeftProbePass pass{arithmetic};
    if (std::ranges::count(own, 0.0) < std::ssize(own)) pass.weights.assign(own.begin(), own.end());
    return pass;
  };
  std::vector<double> sum(input_.shape().cols);
  for (const Numbers& section : input_.run_each(pass_for)) {
    for (std::size_t column = 0; column < section.values.size(); ++column)
      sum.at(column) = probe_add(sum.at(column), section.values[column], arithmetic);
  }
  return sum;
}

Block SpreadMatrix::read(RowRange /*rows*/) const {
  throw std::logic_error("the master was to read rows that only the workers have");
}

Source SpreadMatrix::transposed() const {
  return std::make_shared<SpreadMatrix>(input_, !is_transposed_);
}

std::size_t SpreadMatrix::entries_before(std::size_t row) const {
  if (!is_transposed_) return entries_before_input_row(row);
  const std::size_t all = entries_before_input_row(shape().cols);
  return row == shape().rows ? all : all / shape().rows * row;
}

Factor spread_factor(SpreadInput& input, bool is_transposed) {
  const auto matrix = std::make_shared<const SpreadMatrix>(input, is_transposed);
  return {matrix, input.name(), is_transposed, matrix};
}

}  // namespace firstk
