#include "codes/polynomial/polynomial_code.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include <stdexcept>
#include "lib/base/random.h"
#include "lib/matrix/gf256.h"

namespace firstk {
namespace {

using Direction = CodeStep::Direction;
using Family = CodeDescription::Family;

constexpr std::uint64_t largest_modulus = 1U << 16U;
constexpr std::uint64_t nonzero_bytes = 255;

// Being prime, it is coprime to every p-factor that the workers allow.
std::uint64_t modulus_for(std::size_t workers) {
  for (std::uint64_t q = std::max<std::uint64_t>(3, (2 * workers) - 1);; q += 2) {
    std::uint64_t divisor = 3;
    while (divisor < q && q % divisor != 0) divisor += 2;
    if (divisor >= q) return q;
  }
}

std::uint64_t inverse(std::uint64_t value, std::uint64_t modulus) {
  std::uint64_t result = 1;
  while (result < modulus && result * value % modulus != 1) ++result;
  return result;
}

/// A worker's evaluation point, which gives the weights of each step's slabs: f in A, and g in B.
class Point {
 public:
  Point(const CodeDescription& code, std::size_t symbol)
      : code_(code),
        symbol_(symbol),
        value_(code.family == Family::monomial ? symbol + 1 : symbol) {}

  struct Weights {
    std::vector<double> f;
    std::vector<double> g;
  };

  Weights take(CodeStep step) {
    Weights weights;
    if (step.direction == Direction::p) {
      weights =
          code_.family == Family::monomial ? monomial_p(step.factor) : chebyshev_p(step.factor);
    } else {
      for (std::uint64_t l = 0; l < step.factor; ++l) weights.f.push_back(outer_weight(l));
      weights.g = weights.f;
    }
    blocks_ *= step.factor;
    return weights;
  }

 private:
  [[nodiscard]] double cosine(std::uint64_t multiple) const {
    const std::uint64_t q = code_.parameter;
    return std::cos(2 * std::numbers::pi * static_cast<double>(multiple * value_ % q) /
                    static_cast<double>(q));
  }

  [[nodiscard]] double outer_weight(std::uint64_t l) const {
    if (code_.family == Family::monomial) return gf256::power(value_, l * blocks_);
    if (code_.family == Family::chebyshev) return cosine(l * blocks_);
    return Random{code_.parameter, symbol_, blocks_, l}.gaussian();
  }

  Weights chebyshev_p(std::uint64_t factor) {
    value_ = value_ * inverse(factor, code_.parameter) % code_.parameter;
    Weights weights{{1}, {1}};
    for (std::uint64_t l = 1; l < factor; ++l) {
      weights.f.push_back(2 * cosine(l));
      // The polynomials of the second kind: U_l = 2·T_l + U_(l−2).
      weights.g.push_back(weights.f[l] + (l >= 2 ? weights.g[l - 2] : 0));
    }
    std::reverse(weights.g.begin(), weights.g.end());
    return weights;
  }

  Weights monomial_p(std::uint64_t factor) {
    value_ = gf256::power(value_, inverse(factor, nonzero_bytes));
    Weights weights;
    for (std::uint64_t l = 0; l < factor; ++l) weights.f.push_back(gf256::power(value_, l));
    weights.g.assign(weights.f.rbegin(), weights.f.rend());
    return weights;
  }

  const CodeDescription& code_;
  std::uint64_t symbol_;
  std::uint64_t value_;
  /// pmn so far.
  std::uint64_t blocks_ = 1;
};

/// The slabs of one dimension, each with a weight. A block's weight is its row's times its
/// column's.
struct Axis {
  explicit Axis(std::size_t size) : slabs{size, {{0, size}}} {}

  void cut(std::span<const double> factors, double (*times)(double, double)) {
    Slabs finer{(slabs.length + factors.size() - 1) / factors.size()};
    std::vector<double> finer_weights;
    for (std::size_t index = 0; index < weights.size(); ++index) {
      const RowRange range = slabs.ranges[index];
      for (std::size_t l = 0; l < factors.size(); ++l) {
        const std::size_t begin = std::min(range.end, range.begin + (l * finer.length));
        finer.ranges.push_back({begin, std::min(range.end, begin + finer.length)});
        finer_weights.push_back(times(weights[index], factors[l]));
      }
    }
    slabs = std::move(finer);
    weights = std::move(finer_weights);
  }

  Slabs slabs;
  std::vector<double> weights{1};
};

double real_times(double a, double b) { return a * b; }
double byte_times(double a, double b) {
  return gf256::times(static_cast<std::uint8_t>(a), static_cast<std::uint8_t>(b));
}

}  // namespace

PolynomialCode::PolynomialCode(Family family, std::size_t workers, std::uint64_t seed, Split split)
    : description_{family, family == Family::chebyshev ? modulus_for(workers) : seed} {
  add_steps({}, split);
  description_.first_steps = description_.steps.size();
}

PolynomialCode::PolynomialCode(CodeDescription description) : description_(std::move(description)) {
  const std::uint64_t q = description_.parameter;
  bool sound = description_.first_steps <= description_.steps.size() &&
               (description_.family != Family::chebyshev || (q > 1 && q < largest_modulus));
  std::uint64_t blocks = 1;
  for (const CodeStep step : description_.steps) {
    sound = sound && step.factor >= 2 && step.factor < largest_modulus &&
            (blocks *= step.factor) < largest_modulus &&
            (step.direction != Direction::p ||
             allows_p(description_.family, static_cast<int>(step.factor)));
  }
  if (!sound) throw std::invalid_argument("the master described an impossible code");
}

PolynomialCode PolynomialCode::refined(Split split) const {
  PolynomialCode code = *this;
  code.description_.steps.resize(description_.first_steps);
  code.add_steps(first_split(), split);
  return code;
}

Combination PolynomialCode::of_a(std::size_t symbol, Part part, const Shape& shape) const {
  return combination(true, symbol, part, shape);
}

Combination PolynomialCode::of_b(std::size_t symbol, Part part, const Shape& shape) const {
  return combination(false, symbol, part, shape);
}

// A p-step takes a root of each point, which must be unique.
bool PolynomialCode::allows_p(Family family, int p) {
  if (family == Family::monomial) return std::gcd<std::uint64_t>(p, nonzero_bytes) == 1;
  return family == Family::chebyshev || p == 1;
}

Split PolynomialCode::split_after(std::size_t steps) const {
  Split split;
  for (const CodeStep step : std::span(description_.steps).first(steps)) {
    (step.direction == Direction::m   ? split.m
     : step.direction == Direction::n ? split.n
                                      : split.p) *= static_cast<int>(step.factor);
  }
  return split;
}

void PolynomialCode::add_steps(Split from, Split to) {
  for (const auto& [direction, factor] :
       {std::pair(Direction::m, to.m / from.m), std::pair(Direction::n, to.n / from.n),
        std::pair(Direction::p, to.p / from.p)}) {
    if (factor > 1) description_.steps.push_back({direction, static_cast<std::uint64_t>(factor)});
  }
}

Combination PolynomialCode::combination(bool left, std::size_t symbol, Part part,
                                        const Shape& shape) const {
  const auto times = exact() ? byte_times : real_times;
  Axis rows(shape.rows);
  Axis cols(shape.cols);
  Point point(description_, symbol);
  for (std::size_t index = 0; index < description_.steps.size(); ++index) {
    const CodeStep step = description_.steps[index];
    const Point::Weights weights = point.take(step);
    if (part == (index < description_.first_steps ? Part::further : Part::first)) continue;
    if (step.direction == (left ? Direction::m : Direction::p)) {
      rows.cut(left ? weights.f : weights.g, times);
    } else if (step.direction == (left ? Direction::p : Direction::n)) {
      cols.cut(weights.f, times);
    }
  }
  Combination result{std::move(rows.slabs), std::move(cols.slabs)};
  for (const double of_row : rows.weights) {
    for (const double of_column : cols.weights) result.weights.push_back(times(of_row, of_column));
  }
  return result;
}

}  // namespace firstk
