#include "bench/output/axis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace firstk::lab::output {
namespace {

constexpr double widest_linear_ratio = 25;
constexpr double most_steps = 6;
constexpr double negligible = 1e-100;

double round_step(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / most_steps)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * most_steps >= span) return factor * power;
  }
  return 10 * power;
}

Axis linear_axis(double low, double high) {
  if (high - low <= std::max(1e-4 * std::abs(high), negligible)) {
    const bool zero = std::abs(high) <= negligible;
    low -= zero ? 0 : std::abs(high) / 10;
    high += zero ? 1 : std::abs(high) / 10;
  }
  // The margin keeps markers off the frame.
  const double margin = (high - low) * 0.04;
  Axis axis{.low = low == 0 ? 0 : low - margin, .high = high + margin};
  const double step = round_step(axis.high - axis.low);
  for (auto i = std::lround(std::ceil(axis.low / step)); i * step <= axis.high; ++i) {
    axis.ticks.push_back({i * step});
  }
  return axis;
}

Axis logarithmic_axis(double low, double high) {
  const double margin = std::pow(high / low, 0.04);
  Axis axis{.low = low / margin, .high = high * margin, .logarithmic = true};
  const int first = static_cast<int>(std::floor(std::log10(axis.low)));
  const double decades = std::log10(axis.high / axis.low);
  const int stride = static_cast<int>(std::ceil(decades / most_steps));
  for (int exponent = first; exponent <= first + decades + 1; exponent += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, exponent);
      const bool room = factor == 1 || decades < 2.5;
      if (room && value >= axis.low && value <= axis.high) axis.ticks.push_back({value});
    }
  }
  return axis;
}

Axis spanning(std::vector<double> values, bool from_zero) {
  std::erase_if(values, [](double value) { return !drawable(value); });
  if (values.empty()) return linear_axis(0, 1);
  const auto [low, high] = std::ranges::minmax(values);
  if (low > negligible && high > widest_linear_ratio * low) return logarithmic_axis(low, high);
  return linear_axis(from_zero ? std::min(low, 0.0) : low, high);
}

// So that 1.0 follows 0.5. Unset where the labels are better off each in its own shortest form.
std::optional<int> common_decimals(const Axis& axis, double scale) {
  if (axis.logarithmic || axis.ticks.size() < 2) return std::nullopt;
  const double step = (axis.ticks[1].value - axis.ticks[0].value) * scale;
  const int decimals = -static_cast<int>(std::floor(std::log10(step * 1.01)));
  return decimals > 0 && decimals <= 4 ? std::optional(decimals) : std::nullopt;
}

Axis labelled(Axis axis, std::string_view name, std::string_view unit, double scale) {
  std::string remark(unit);
  if (axis.logarithmic) remark += unit.empty() ? "log scale" : ", log scale";
  axis.title = remark.empty() ? std::string(name) : fmt::format("{} ({})", name, remark);
  const std::optional<int> decimals = common_decimals(axis, scale);
  for (Axis::Tick& tick : axis.ticks) {
    const double shown = tick.value * scale;
    tick.label = decimals ? fmt::format("{:.{}f}", shown, *decimals) : fmt::format("{:.6g}", shown);
  }
  return axis;
}

}  // namespace

bool drawable(double value) { return std::abs(value) < 1 / negligible; }

double Axis::fraction(double value) const {
  if (!(value > low)) return 0;
  if (value >= high) return 1;
  return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

Axis fitted_axis(std::string_view name, std::string_view unit, std::vector<double> values) {
  return labelled(spanning(std::move(values), false), name, unit, 1);
}

Axis time_axis(std::string_view name, std::vector<double> seconds) {
  const Axis axis = spanning(std::move(seconds), true);
  if (axis.high < 1e-3) return labelled(axis, name, "µs", 1e6);
  return axis.high < 1 ? labelled(axis, name, "ms", 1e3) : labelled(axis, name, "s", 1);
}

}  // namespace firstk::lab::output
