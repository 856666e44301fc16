#pragma once

#include <span>

#include "lib/model/formulation.h"
#include "master/train/moments.h"

namespace firstk {

/// The coordinates in which a solver works, chosen to bring the Hessian near the identity.
/// The data itself is never centred or scaled, so sparse data stays sparse.
class Coordinates : public Basis {
 public:
  struct Request {
    double l2 = 0;
    bool intercept = true;
    /// Whether L may differ from the identity, which an L1 penalty rules out.
    bool decorrelate = true;
    /// Whether the correlations of large data may come from a sample.
    bool sample = true;
  };

  /// Those of the parameters themselves.
  Coordinates() = default;
  Coordinates(const TrainingSet& set, const Moments& moments, const Request& request);

  /// The most that can be gained from a point with this gradient in x, as the L2 penalty curves
  /// every direction of the weights by at least `l2`.
  [[nodiscard]] double most_gain(std::span<const double> gradient, double l2) const;

  /// The largest weight · ‖gradient of a row's score in x‖², over the mean weight.
  [[nodiscard]] double longest_row(const TrainingSet& set) const;

  /// What the correlations cost.
  [[nodiscard]] double flops() const { return flops_; }

 private:
  void factor_correlations(const TrainingSet& set, double curvature, std::size_t sample_rows);

  double flops_ = 0;
};

}  // namespace firstk
