#include "lib/optimize/sgd.h"

#include <numbers>

#include "lib/base/random.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {

Sgd::Sgd(std::vector<double> start, std::vector<double> l1, SgdSchedule schedule)
    : l1_(std::move(l1)), schedule_(schedule), x_(std::move(start)), velocity_(x_.size()) {}

void Sgd::move(std::span<const double> gradient, double length) {
  const double done = static_cast<double>(steps_done_) / static_cast<double>(schedule_.steps);
  const double rate = length * schedule_.learning_rate *
                      (schedule_.decay ? (1 + std::cos(std::numbers::pi * done)) / 2 : 1);
  const double kept = std::pow(schedule_.momentum, length);
  const double taken = (1 - kept) / (1 - schedule_.momentum);
  for (std::size_t i = 0; i < x_.size(); ++i) {
    velocity_[i] = (kept * velocity_[i]) + (taken * gradient[i]);
    x_[i] -= rate * velocity_[i];
  }
  const double reach = rate / (1 - schedule_.momentum);
  for (std::size_t i = 0; i < l1_.size(); ++i) x_[i] = shrink(x_[i], reach * l1_[i]);
}

double largest_eigenvalue(
    std::size_t size,
    const std::function<void(std::span<const double> x, std::span<double> product)>& multiply) {
  constexpr int iterations = 10;
  Random random{0};
  std::vector<double> x(size);
  std::vector<double> product(size);
  for (double& entry : product) entry = random.gaussian();
  double length = norm(product);
  for (int done = 0; done < iterations && length > 0; ++done) {
    for (std::size_t i = 0; i < size; ++i) x[i] = product[i] / length;
    multiply(x, product);
    length = norm(product);
  }
  return length;
}

}  // namespace firstk
