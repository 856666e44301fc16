#pragma once

#include <span>
#include <vector>

#include "firstk/loss.h"
#include "lib/base/random.h"
#include "lib/io/labelled_data.h"

namespace firstk {
struct Model;
}

namespace firstk::test {

/// Features of unlike means and scales, and noisy labels that suit the loss: 0 and 1, or 0 to 2.
LabelledData random_data(const Shape& shape, Loss loss, Random& random, bool weighted = false);

/// The mean loss of `random_data` by its definition, in extended precision. The parameters have a
/// row for each output, with the intercept last.
class ReferenceLoss {
 public:
  ReferenceLoss(const LabelledData& data, Loss loss);

  struct Sum {
    double value = 0;
    std::vector<double> gradient;
    double weight = 0;
  };

  /// Not divided by the weight.
  [[nodiscard]] Sum sum(std::span<const double> parameters,
                        std::span<const std::size_t> rows) const;
  [[nodiscard]] Sum mean(std::span<const double> parameters) const;

  /// With the model's penalties.
  [[nodiscard]] double objective(const Model& model) const;
  /// The largest entry of the objective's shortest subgradient, which is 0 only at the optimum.
  [[nodiscard]] double steepest_slope(const Model& model, bool intercept = true) const;

 private:
  const LabelledData& data_;
  Loss loss_;
  std::vector<long double> entries_;
};

}  // namespace firstk::test
