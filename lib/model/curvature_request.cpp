#include "lib/model/curvature_request.h"

#include <algorithm>
#include <functional>

namespace firstk {

std::size_t CurvatureRequest::result_size(const Shape& operand) const {
  const std::size_t outputs = outputs_in(operand);
  const std::size_t parameters = outputs * operand.cols;
  if (kind == Kind::diagonal) return (2 * parameters) + 1;
  if (kind == Kind::section) return (directions * (parameters + 1)) + triangle(directions) + 2;
  return parameters + (class_pairs(outputs) * triangle(features.size() + 1)) + 1;
}

double CurvatureRequest::cost(const Shape& operand, const Shape& data, std::size_t entries) const {
  constexpr double of_precise_scores = 2;
  if (kind != Kind::hessian) return of_precise_scores + static_cast<double>(directions);
  const std::size_t outputs = outputs_in(operand);
  const double chosen = static_cast<double>(features.size()) / static_cast<double>(operand.cols);
  const double per_row = static_cast<double>(entries) / static_cast<double>(data.rows + 1);
  // A gradient takes 4 flops for each entry. BLAS does its flops about 6 times as fast.
  const double per_entry = chosen * chosen * per_row / (data.sparse ? 4 : 4 * 6);
  return of_precise_scores +
         (per_entry * static_cast<double>(class_pairs(outputs)) / static_cast<double>(outputs));
}

bool CurvatureRequest::suits(const Shape& operand) const {
  if (directions > most_factored_parameters || (directions > 0) != (kind == Kind::section)) {
    return false;
  }
  if (operand.rows == 0 || operand.rows % (1 + directions) != 0) return false;
  const bool fits = kind == Kind::hessian
                        ? outputs_in(operand) * features.size() <= most_factored_parameters &&
                              outputs_in(operand) <= most_factored_parameters
                        : features.size() == origins.size();
  return fits && std::ranges::adjacent_find(features, std::greater_equal()) == features.end() &&
         (features.empty() || features.back() < operand.cols - 1);
}

}  // namespace firstk
