#include "lib/model/many_rows.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "lib/matrix/simd.h"

// The C library's exp and log take one number at a time, and would cost as much as a row of 50
// features.

namespace firstk {
namespace {

constexpr std::size_t loss_lanes = 4;
using Doubles [[gnu::vector_size(8 * loss_lanes)]] = double;
using Bits [[gnu::vector_size(8 * loss_lanes)]] = std::uint64_t;

/// 1/(n + 1)!, which gives (exp(r) − 1)/r to the last place where |r| is below log(2)/2.
constexpr std::array exp_series = [] {
  std::array<double, 14> terms{1};
  for (std::size_t n = 1; n < terms.size(); ++n)
    terms[n] = terms[n - 1] / static_cast<double>(n + 1);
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

/// Writes exp(x) as power · (1 + x), by way of x = k·log(2) + r. The power is 0 in place of a
/// subnormal number.
FIRSTK_IN_KERNEL void split_exp(Doubles& x, Doubles& power) {
  // Adding this rounds to a whole number, which the lowest bits then hold.
  constexpr double rounder = 0x1.8p52;
  constexpr double log2_high = 0x1.62e42feep-1;
  constexpr double log2_low = 0x1.a39ef35793c76p-33;
  const Doubles rounded = (x * std::numbers::log2e) + rounder;
  const Doubles k = rounded - rounder;
  const Doubles rest = (x - (k * log2_high)) - (k * log2_low);
  Doubles factor = rest;
  apply_series(exp_series, factor);
  power = __builtin_bit_cast(Doubles, (__builtin_bit_cast(Bits, rounded) + 1023U) << 52U);
  power = x < -708 ? Doubles{} : power;
  x = x < -708 ? Doubles{} : rest * factor;
}

/// Replaces t by log((1 + t) / (1 − t)).
FIRSTK_IN_KERNEL void apply_log_of_ratio(Doubles& t) {
  Doubles factor = t * t;
  apply_series(atanh_series, factor);
  t *= 2 * factor;
}

/// For positive numbers that are not subnormal.
FIRSTK_IN_KERNEL void apply_log(Doubles& x) {
  constexpr auto one = __builtin_bit_cast(std::uint64_t, 1.0);
  constexpr auto whole_numbers = __builtin_bit_cast(std::uint64_t, 0x1p52);
  const auto bits = __builtin_bit_cast(Bits, x);
  const auto mantissa = __builtin_bit_cast(Doubles, ((bits << 12U) >> 12U) | one);
  const Doubles exponent =
      __builtin_bit_cast(Doubles, (bits >> 52U) | whole_numbers) - (0x1p52 + 1023);
  x = (mantissa - 1) / (mantissa + 1);
  apply_log_of_ratio(x);
  x += exponent * std::numbers::ln2;
}

/// With the margin m and s = exp(−|m|), the loss is log(1 + s) + max(−m, 0).
struct LogisticLanes {
  FIRSTK_IN_KERNEL static void apply(const Doubles& label, Doubles& score, Doubles& value) {
    const Doubles margin = label * score;
    Doubles small = margin > 0 ? -margin : margin;
    Doubles power;
    split_exp(small, power);
    small = power + (power * small);
    score = -label * (margin > 0 ? small : Doubles{} + 1) / (1 + small);
    value = small / (2 + small);
    apply_log_of_ratio(value);
    value -= margin > 0 ? Doubles{} : margin;
  }
};

/// See tweedie_losses.cpp. A tiny label counts as 0.
struct PoissonLanes {
  FIRSTK_IN_KERNEL static void apply(const Doubles& label, Doubles& score, Doubles& value) {
    const auto is_positive = label > 1e-150;
    Doubles log_label = is_positive ? label : Doubles{} + 1;
    apply_log(log_label);
    const Doubles d = score - log_label;
    Doubles rest = d;
    Doubles power;
    split_exp(rest, power);
    score = is_positive ? label * ((power - 1) + (power * rest)) : power + (power * rest);
    score = d > 709 ? Doubles{} + HUGE_VAL : score;
    value = is_positive ? score - (label * d) : score;
    value = value < 0 ? Doubles{} : value;
  }
};

template <class Lanes>
FIRSTK_IN_KERNEL void apply_lanes(const double* labels, double* scores, double* values,
                                  std::size_t count) {
  Doubles label{};
  Doubles score{};
  Doubles value{};
  std::memcpy(&label, labels, count * sizeof(double));
  std::memcpy(&score, scores, count * sizeof(double));
  Lanes::apply(label, score, value);
  std::memcpy(scores, &score, count * sizeof(double));
  std::memcpy(values, &value, count * sizeof(double));
}

template <class Lanes>
void apply_to_rows(std::span<const double> labels, std::span<double> scores,
                   std::span<double> values) {
  vectorized([&] {
    std::size_t i = 0;
    for (; i + loss_lanes <= scores.size(); i += loss_lanes)
      apply_lanes<Lanes>(&labels[i], &scores[i], &values[i], loss_lanes);
    if (i < scores.size())
      apply_lanes<Lanes>(&labels[i], &scores[i], &values[i], scores.size() - i);
  });
}

}  // namespace

void logistic_rows(std::span<const double> labels, std::span<double> scores,
                   std::span<double> values) {
  apply_to_rows<LogisticLanes>(labels, scores, values);
}

void poisson_rows(std::span<const double> labels, std::span<double> scores,
                  std::span<double> values) {
  apply_to_rows<PoissonLanes>(labels, scores, values);
}

}  // namespace firstk
