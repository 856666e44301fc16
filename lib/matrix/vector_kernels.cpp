#include "lib/matrix/vector_kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/matrix/simd.h"

namespace firstk {
namespace {

// Independent partial sums fill the vector units and keep the rounding error of long sums small.
template <class X, class Y>
FIRSTK_IN_KERNEL double dot_in_lanes(const X* x, const Y* y, std::size_t size) {
  constexpr std::size_t lanes = 16;
  std::array<double, lanes> sums{};
  double* sum = sums.data();
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
#pragma omp simd
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      sum[lane] += static_cast<double>(x[i + lane]) * static_cast<double>(y[i + lane]);
    }
  }
  double rest = 0;
  for (; i < size; ++i) rest += static_cast<double>(x[i]) * static_cast<double>(y[i]);
  return std::accumulate(sums.begin(), sums.end(), rest);
}

template <class T>
FIRSTK_IN_KERNEL void add_each(double factor, const T* x, double* sum, std::size_t size) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) sum[i] += factor * static_cast<double>(x[i]);
}

double rescaled_norm(std::span<const double> x) {
  double largest = 0;
  for (const double value : x) largest = std::max(largest, std::abs(value));
  if (largest == 0 || std::isinf(largest)) return largest;
  double squares = 0;
  for (const double value : x) squares += (value / largest) * (value / largest);
  return largest * std::sqrt(squares);
}

}  // namespace

double dot(std::span<const double> x, std::span<const double> y) {
  return vectorized([&] { return dot_in_lanes(x.data(), y.data(), x.size()); });
}

double dot(std::span<const float> x, std::span<const double> y) {
  return vectorized([&] { return dot_in_lanes(x.data(), y.data(), x.size()); });
}

double dot(std::span<const std::int64_t> x, std::span<const double> y) {
  return dot_in_lanes(x.data(), y.data(), x.size());
}

void add_scaled(double factor, std::span<const double> x, std::span<double> sum) {
  vectorized([&] { add_each(factor, x.data(), sum.data(), x.size()); });
}

void add_scaled(double factor, std::span<const float> x, std::span<double> sum) {
  vectorized([&] { add_each(factor, x.data(), sum.data(), x.size()); });
}

void add_scaled(double factor, std::span<const std::int64_t> x, std::span<double> sum) {
  add_each(factor, x.data(), sum.data(), x.size());
}

void add_moments(double weight, std::span<const double> x, std::span<const double> origin,
                 std::span<double> first, std::span<double> second) {
  const std::size_t size = x.size();
  vectorized([=] {
#pragma omp simd
    for (std::size_t i = 0; i < size; ++i) {
      const double distance = x[i] - origin[i];
      first[i] += weight * distance;
      second[i] += weight * distance * distance;
    }
  });
}

double norm(std::span<const double> x) {
  const double squares = dot(x, x);
  return squares < 1e-280 || std::isinf(squares) ? rescaled_norm(x) : std::sqrt(squares);
}

double norm(std::span<const float> x) {
  return vectorized([&] { return std::sqrt(dot_in_lanes(x.data(), x.data(), x.size())); });
}

double norm(std::span<const std::int64_t> x) {
  return std::sqrt(dot_in_lanes(x.data(), x.data(), x.size()));
}

}  // namespace firstk
