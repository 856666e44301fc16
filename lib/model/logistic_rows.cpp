#include "lib/model/logistic_rows.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "lib/matrix/simd.h"

// With the margin m and s = exp(−|m|), the loss is log(1 + s) + max(−m, 0). The C library's exp and
// log take one number at a time, and would cost as much as a row of 50 features.

namespace firstk {
namespace {

constexpr std::size_t logistic_lanes = 4;
using Doubles [[gnu::vector_size(8 * logistic_lanes)]] = double;
using Bits [[gnu::vector_size(8 * logistic_lanes)]] = std::uint64_t;

/// 1/n!, which gives exp(r) to the last place where |r| is below log(2)/2.
constexpr std::array exp_series = [] {
  std::array<double, 14> terms{1};
  for (std::size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<double>(n);
  return terms;
}();

/// 1/(2n + 1), which gives atanh(t)/t from t² where t is at most 1/3.
constexpr std::array atanh_series = [] {
  std::array<double, 16> terms{};
  for (std::size_t n = 0; n < terms.size(); ++n) terms[n] = 1 / static_cast<double>((2 * n) + 1);
  return terms;
}();

// Vectors are passed by reference, since their place in a call depends on the instruction set.

/// Replaces x by the polynomial's value. The even and odd terms are summed side by side.
template <std::size_t size>
FIRSTK_IN_KERNEL void apply_series(const std::array<double, size>& terms, Doubles& x) {
  const Doubles square = x * x;
  Doubles even = Doubles{} + terms[size - 2];
  Doubles odd = Doubles{} + terms[size - 1];
#pragma GCC unroll 8
  for (std::size_t n = size - 2; n > 0; n -= 2) {
    even = (even * square) + terms[n - 2];
    odd = (odd * square) + terms[n - 1];
  }
  x = even + (odd * x);
}

/// For x of at most 0. It writes x as k·log(2) + r, and gives 0 in place of a subnormal number.
FIRSTK_IN_KERNEL void apply_exp(Doubles& x) {
  // Adding this rounds to a whole number, which the lowest bits then hold.
  constexpr double rounder = 0x1.8p52;
  constexpr double log2_high = 0x1.62e42feep-1;
  constexpr double log2_low = 0x1.a39ef35793c76p-33;
  const Doubles rounded = (x * std::numbers::log2e) + rounder;
  const Doubles k = rounded - rounder;
  Doubles rest = (x - (k * log2_high)) - (k * log2_low);
  apply_series(exp_series, rest);
  const Bits power = (__builtin_bit_cast(Bits, rounded) + 1023U) << 52U;
  x = x < -708 ? Doubles{} : rest * __builtin_bit_cast(Doubles, power);
}

FIRSTK_IN_KERNEL void logistic_lanes_at(const double* labels, double* scores, double* values,
                                        std::size_t count) {
  Doubles label{};
  Doubles score{};
  std::memcpy(&label, labels, count * sizeof(double));
  std::memcpy(&score, scores, count * sizeof(double));
  const Doubles margin = label * score;
  Doubles small = margin > 0 ? -margin : margin;
  apply_exp(small);
  const Doubles slope = -label * (margin > 0 ? small : Doubles{} + 1) / (1 + small);
  // log(1 + s) = 2·atanh(s / (2 + s))
  const Doubles t = small / (2 + small);
  Doubles factor = t * t;
  apply_series(atanh_series, factor);
  const Doubles value = (2 * t * factor) - (margin > 0 ? Doubles{} : margin);
  std::memcpy(scores, &slope, count * sizeof(double));
  std::memcpy(values, &value, count * sizeof(double));
}

}  // namespace

void logistic_rows(std::span<const double> labels, std::span<double> scores,
                   std::span<double> values) {
  vectorized([&] {
    std::size_t i = 0;
    for (; i + logistic_lanes <= scores.size(); i += logistic_lanes)
      logistic_lanes_at(&labels[i], &scores[i], &values[i], logistic_lanes);
    if (i < scores.size()) logistic_lanes_at(&labels[i], &scores[i], &values[i], scores.size() - i);
  });
}

}  // namespace firstk
