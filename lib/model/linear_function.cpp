#include <vector>

#include "lib/model/linear_pass.h"
#include "lib/model/row_function.h"
#include "lib/model/row_loss.h"

namespace firstk {
namespace {

class LinearFunction final : public RowFunction {
 public:
  explicit LinearFunction(const LossFunction& loss) : loss_(loss) {}

  double add_gradient(const Examples& examples, std::span<const double> parameters,
                      std::span<double> gradient) const override {
    double total = 0;
    const std::size_t outputs = parameters.size() / (examples.features.cols + 1);
    std::vector<double> values;
    const auto step = [&](RowRange rows, std::span<double> scores) {
      values.resize(rows.size());
      evaluate_rows(loss_, examples, rows, scores, values);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double weight = examples.weight(rows.begin + i);
        total += weighted(weight, values[i]);
        for (double& slope : scores.subspan(i * outputs, outputs)) slope = weighted(weight, slope);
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
      scores[0] += examples.offset(row);
      loss_.curvature_times(examples.label(row), scores.first(outputs), scores.last(outputs));
      for (double& slope : scores.first(outputs)) slope = weighted(examples.weight(row), slope);
    };
    linear_pass(examples.features, both, row_by_row(step), product);
  }

 private:
  LossFunction loss_;
};

}  // namespace

std::shared_ptr<const RowFunction> linear_function(const LossFunction& loss) {
  return std::make_shared<const LinearFunction>(loss);
}

}  // namespace firstk
