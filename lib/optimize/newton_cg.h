#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace firstk {

/// Newton's method for a smooth function, with conjugate gradients for each direction and
/// backtracking along it. It asks for one evaluation at a time, so that a worker can read its
/// sockets while it computes the answer.
class NewtonCg {
 public:
  enum class Need : std::uint8_t { gradient, hessian_product, nothing };

  /// Stops once the gradient has shrunk to `reduction` of its first length.
  NewtonCg(std::vector<double> start, double reduction);

  [[nodiscard]] Need need() const { return need_; }
  /// Where to evaluate, and in the end the result.
  [[nodiscard]] const std::vector<double>& point() const {
    return need_ == Need::gradient ? trial_ : x_;
  }
  /// What to multiply the Hessian by.
  [[nodiscard]] const std::vector<double>& direction() const { return direction_; }

  void give_gradient(double value, std::vector<double> gradient);
  void give_hessian_product(std::span<const double> product);

 private:
  void try_step(double length);

  double reduction_;
  Need need_ = Need::gradient;
  std::vector<double> x_;
  std::vector<double> trial_;
  double value_ = 0;
  std::vector<double> gradient_;
  double target_ = 0;
  int newton_steps_ = 0;
  double length_ = 1;

  std::vector<double> step_;
  std::vector<double> residual_;
  std::vector<double> direction_;
  int products_ = 0;
};

}  // namespace firstk
