#include <vector>

#include "lib/model/linear_pass.h"
#include "lib/model/loss.h"
#include "lib/model/row_function.h"

namespace firstk {
namespace {

class LinearFunction final : public RowFunction {
 public:
  explicit LinearFunction(Loss loss) : loss_(function_of(loss)) {}

  double add_gradient(const Examples& examples, std::span<const double> parameters,
                      std::span<double> gradient) const override {
    double total = 0;
    const std::size_t outputs = parameters.size() / (examples.features.cols + 1);
    std::vector<double> values;
    const auto step = [&](RowRange rows, std::span<double> scores) {
      const std::span<const double> labels = examples.labels.as<double>().subspan(rows.begin);
      values.resize(rows.size());
      if (loss_.of_many_rows != nullptr) loss_.of_many_rows(labels, scores, values);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::span<double> own = scores.subspan(i * outputs, outputs);
        if (loss_.of_many_rows == nullptr) values[i] = loss_.value_and_slopes(labels[i], own);
        const double weight = examples.weight(rows.begin + i);
        total += weight * values[i];
        for (double& slope : own) slope *= weight;
      }
    };
    linear_pass(examples.features, parameters, step, gradient);
    return total;
  }

  void add_hessian_product(const Examples& examples, std::span<const double> parameters,
                           std::span<const double> direction,
                           std::span<double> product) const override {
    std::vector<double> both(parameters.begin(), parameters.end());
    both.insert(both.end(), direction.begin(), direction.end());
    const auto step = [&](std::size_t row, std::span<double> scores) {
      const std::size_t outputs = scores.size() / 2;
      loss_.curvature_times(examples.label(row), scores.first(outputs), scores.last(outputs));
      for (double& slope : scores.first(outputs)) slope *= examples.weight(row);
    };
    linear_pass(examples.features, both, row_by_row(step), product);
  }

 private:
  const LossFunction& loss_;
};

}  // namespace

std::shared_ptr<const RowFunction> linear_function(Loss loss) {
  return std::make_shared<const LinearFunction>(loss);
}

}  // namespace firstk
