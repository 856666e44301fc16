#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace firstk::lab::output {

/// False for NaN, and for what is too large to compute a position from.
bool drawable(double value);

struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };

  std::string title;
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<Tick> ticks;

  /// From 0 at `low` to 1 at `high`, and never beyond them.
  [[nodiscard]] double fraction(double value) const;
};

/// Spans the drawable values, with round ticks. It is logarithmic where they differ so much that
/// a linear axis would hide the smaller ones.
Axis fitted_axis(std::string_view name, std::string_view unit, std::vector<double> values);

/// Fitted, in a unit that suits the values, and from zero unless logarithmic.
Axis time_axis(std::string_view name, std::vector<double> seconds);

}  // namespace firstk::lab::output
