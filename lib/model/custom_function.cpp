#include <vector>

#include "lib/base/fail.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/model/row_function.h"

namespace firstk {
namespace {

Rows rows_of(const Examples& examples) {
  const Block& block = examples.features;
  return {block.rows,
          block.cols,
          block.values.as<double>(),
          block.offsets.as<std::uint64_t>(),
          block.columns.as<std::uint32_t>(),
          examples.labels.as<double>(),
          examples.weights.as<double>()};
}

class CustomFunction final : public RowFunction {
 public:
  explicit CustomFunction(CustomModel model) : model_(std::move(model)) {}

  double add_gradient(const Examples& examples, std::span<const double> parameters,
                      std::span<double> gradient) const override {
    return model_.value_and_gradient(rows_of(examples), parameters, gradient);
  }

  void add_hessian_product(const Examples& examples, std::span<const double> parameters,
                           std::span<const double> direction,
                           std::span<double> product) const override {
    if (model_.hessian_product) {
      return model_.hessian_product(rows_of(examples), parameters, direction, product);
    }
    const double length = norm(direction);
    if (length == 0) return;
    const double step = 1e-6 * (1 + norm(parameters)) / length;
    for (const double sign : {1.0, -1.0}) {
      std::vector<double> moved(parameters.begin(), parameters.end());
      add_scaled(sign * step, direction, moved);
      std::vector<double> gradient(parameters.size());
      add_gradient(examples, moved, gradient);
      add_scaled(sign / (2 * step), gradient, product);
    }
  }

 private:
  CustomModel model_;
};

}  // namespace

double Rows::dot(std::size_t row, std::span<const double> vector) const {
  if (offsets.empty()) return firstk::dot(values.subspan(row * features, features), vector);
  double sum = 0;
  for (std::size_t e = offsets[row] - offsets[0]; e < offsets[row + 1] - offsets[0]; ++e) {
    sum += values[e] * vector[columns[e]];
  }
  return sum;
}

void Rows::add_to(std::size_t row, double factor, std::span<double> sum) const {
  if (offsets.empty()) return add_scaled(factor, values.subspan(row * features, features), sum);
  for (std::size_t e = offsets[row] - offsets[0]; e < offsets[row + 1] - offsets[0]; ++e) {
    sum[columns[e]] += factor * values[e];
  }
}

std::shared_ptr<const RowFunction> custom_function(CustomModel model) {
  if (model.name.empty()) fail<InputError>("a custom model has no name; give it one");
  if (!model.value_and_gradient) {
    fail<InputError>("the custom model '{}' has no value_and_gradient; supply it", model.name);
  }
  return std::make_shared<const CustomFunction>(std::move(model));
}

}  // namespace firstk
