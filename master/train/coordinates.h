#pragma once

#include <span>
#include <vector>

#include "master/train/moments.h"

namespace firstk {

/// The coordinates x in which a solver works, chosen to bring the Hessian near the identity. For
/// each output, with S diagonal and L triangular:
///   weights = S · L⁻ᵀ · x,   intercept = s · x_last − meanᵀ · weights.
/// The data itself is never centred or scaled, so sparse data stays sparse.
class Coordinates {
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

  [[nodiscard]] std::vector<double> parameters_at(std::span<const double> x) const;
  /// Turns a gradient in the parameters into one in x, in place.
  void pull_back(std::span<double> gradient) const;

  /// The most that can be gained from a point with this gradient in x, as the L2 penalty curves
  /// every direction of the weights by at least `l2`.
  [[nodiscard]] double most_gain(std::span<const double> gradient, double l2) const;

  /// The diagonal of S.
  [[nodiscard]] double scale(std::size_t feature) const {
    return scale_.empty() ? 1 : scale_[feature];
  }
  [[nodiscard]] double intercept_scale() const { return intercept_scale_; }

  /// The largest weight · ‖gradient of a row's score in x‖², over the mean weight.
  [[nodiscard]] double longest_row(const TrainingSet& set) const;

 private:
  void factor_correlations(const TrainingSet& set, double curvature, std::size_t sample_rows);
  [[nodiscard]] std::span<const double> factor_row(std::size_t j) const {
    return std::span(factor_).subspan(j * scale_.size(), j + 1);
  }

  bool identity_ = true;
  /// Zeros without an intercept.
  std::vector<double> mean_;
  std::vector<double> scale_;
  double intercept_scale_ = 0;
  /// L, row-major. Empty for the identity.
  std::vector<double> factor_;
};

}  // namespace firstk
