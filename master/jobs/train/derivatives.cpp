#include "master/jobs/train/derivatives.h"

#include <algorithm>
#include <numeric>

#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

std::vector<std::uint64_t> features_among(const Indices& parameters, std::size_t width,
                                          std::size_t outputs) {
  std::vector<std::uint64_t> features;
  for (const std::size_t parameter : parameters) {
    if (parameter % width + 1 < width) features.push_back(parameter % width);
  }
  std::ranges::sort(features);
  features.erase(std::unique(features.begin(), features.end()), features.end());
  // All features are quicker to sum than all but a few.
  if (10 * features.size() > 9 * (width - 1) && outputs * width <= most_factored_parameters) {
    features.resize(width - 1);
    std::iota(features.begin(), features.end(), 0);
  }
  return features;
}

/// The Hessian's entries, from the triangles of the pairs of classes.
class PairSums {
 public:
  PairSums(std::span<const double> sums, std::size_t outputs, std::size_t cols)
      : sums_(sums), outputs_(outputs), size_(triangle(cols)) {}

  /// Between place i of class k and place j of class l.
  [[nodiscard]] double entry(std::size_t k, std::size_t i, std::size_t l, std::size_t j) const {
    const std::size_t place = triangle(std::max(i, j)) + std::min(i, j);
    if (outputs_ == 1) return sums_[place];
    if (k != l) return -of_pair(k, l)[place];
    double sum = 0;
    for (std::size_t other = 0; other < outputs_; ++other) {
      if (other != k) sum += of_pair(k, other)[place];
    }
    return sum;
  }

 private:
  [[nodiscard]] std::span<const double> of_pair(std::size_t k, std::size_t l) const {
    return sums_.subspan((triangle(std::max(k, l) - 1) + std::min(k, l)) * size_);
  }

  std::span<const double> sums_;
  std::size_t outputs_;
  std::size_t size_;
};

Vector copy_of(std::span<const double> numbers) { return {numbers.begin(), numbers.end()}; }

}  // namespace

Expansion Derivatives::expand(const Vector& x, const Indices& chosen) {
  if (const auto& [at, among, known] = last_; at == x && among == chosen) return known;
  const std::size_t width = x.size() / ridge_.outputs;
  const CurvatureRequest request =
      chosen.empty() ? diagonal_
                     : CurvatureRequest{CurvatureRequest::Kind::hessian,
                                        features_among(chosen, width, ridge_.outputs)};
  const Vector sums = mean_(request, dense_block(ridge_.outputs, width, x));
  const std::span<const double> second = std::span(sums).subspan(x.size());

  Expansion expansion{sums.back(), copy_of(std::span(sums).first(x.size()))};
  expansion.value += ridge_.add(x, expansion.gradient);
  for (std::size_t j = 0; chosen.empty() && j < x.size(); ++j) {
    expansion.diagonal.push_back(second[j] + l2_of(j, width));
  }

  // The intercept is above all features, so it gets the last place.
  Indices places;
  Indices classes;
  for (const std::size_t parameter : chosen) {
    places.push_back(std::ranges::lower_bound(request.features, parameter % width) -
                     request.features.begin());
    classes.push_back(parameter / width);
  }
  const PairSums pairs(second, ridge_.outputs, request.features.size() + 1);
  for (std::size_t a = 0; a < chosen.size(); ++a) {
    Vector& column = expansion.hessian.emplace_back(chosen.size());
    for (std::size_t b = 0; b < chosen.size(); ++b) {
      column[b] = pairs.entry(classes[a], places[a], classes[b], places[b]);
    }
    column[a] += l2_of(chosen[a], width);
  }
  if (remembers_ && !chosen.empty()) last_ = {x, chosen, expansion};
  return expansion;
}

Section Derivatives::section(const Vector& x, const Vectors& directions) {
  const std::size_t count = directions.size();
  Vector operand = x;
  for (const Vector& direction : directions) {
    operand.insert(operand.end(), direction.begin(), direction.end());
  }
  const Vector sums = mean_(
      {CurvatureRequest::Kind::section, {}, count},
      dense_block((1 + count) * ridge_.outputs, x.size() / ridge_.outputs, std::move(operand)));
  const std::span<const double> slopes = std::span(sums).subspan(count * x.size());
  const std::span<const double> curvatures = slopes.subspan(count);

  Section section;
  Vector of_penalty(x.size());
  section.value = sums.back() + ridge_.add(x, of_penalty);
  section.flattens = sums[sums.size() - 2] * total_weight_ > 0.5;
  section.curvatures.assign(count, Vector(count));
  for (std::size_t v = 0; v < count; ++v) {
    std::ranges::fill(of_penalty, 0);
    ridge_.add(directions[v], of_penalty);
    section.slopes.push_back(slopes[v] + dot(of_penalty, x));
    section.products.push_back(copy_of(std::span(sums).subspan(v * x.size(), x.size())));
    add_scaled(1, of_penalty, section.products.back());
    for (std::size_t u = 0; u <= v; ++u) {
      section.curvatures[v][u] = section.curvatures[u][v] =
          curvatures[triangle(v) + u] + (ridge_.l2 > 0 ? dot(of_penalty, directions[u]) : 0);
    }
  }
  return section;
}

}  // namespace firstk
