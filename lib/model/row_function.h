#pragma once

#include <memory>
#include <span>

#include "firstk/custom_model.h"
#include "lib/model/examples.h"
#include "lib/model/loss_function.h"

namespace firstk {

/// A model's weighted loss, summed over rows. Safe to use from several threads at once.
class RowFunction {
 public:
  virtual ~RowFunction() = default;

  /// Returns the sum, and adds its gradient to `gradient`.
  virtual double add_gradient(const Examples& examples, std::span<const double> parameters,
                              std::span<double> gradient) const = 0;

  virtual void add_hessian_product(const Examples& examples, std::span<const double> parameters,
                                   std::span<const double> direction,
                                   std::span<double> product) const = 0;
};

/// Its parameters have a row for each output: the features' weights, and then the intercept.
std::shared_ptr<const RowFunction> linear_function(const LossFunction& loss);

/// Takes only float64 features. Throws InputError for a model that is incomplete.
std::shared_ptr<const RowFunction> custom_function(CustomModel model);

/// What pacing and reports charge for a gradient.
inline double gradient_flops(double entries, std::size_t outputs) {
  return 4 * entries * static_cast<double>(outputs);
}

}  // namespace firstk
