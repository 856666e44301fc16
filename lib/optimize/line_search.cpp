#include "lib/optimize/line_search.h"

#include <cmath>

#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/objective.h"

namespace firstk {

std::optional<LinePoint> LineSearch::search(bool far) const {
  LinePoint whole = problem_.looks_ahead && !far ? look_ahead() : at(1);
  if (!is_no_higher(whole, step_.value)) return shorten();
  return lengthen(std::move(whole), far);
}

Vector LineSearch::place(double length) const {
  Vector x = x_;
  add_scaled(length, step_.direction, x);
  return x;
}

LinePoint LineSearch::evaluate(Vector x) const {
  const Section section = problem_.objective.section(x, {step_.direction});
  double slope = section.slopes[0];
  for (std::size_t j = 0; j < problem_.l1.size(); ++j) {
    const double change = step_.direction[j];
    slope += problem_.l1[j] * change * std::copysign(1.0, x[j] == 0 ? change : x[j]);
  }
  const double value = section.value + l1_penalty(problem_.l1, x);
  return {std::move(x), value, slope};
}

LinePoint LineSearch::look_ahead() const {
  Vector x = place(1);
  const Expansion expansion = problem_.objective.expand(x, problem_.free);
  return {std::move(x), expansion.value, dot(expansion.gradient, step_.direction)};
}

bool LineSearch::is_no_higher(const LinePoint& point, double value) const {
  return point.value <= value + step_.noise;
}

// On the exponential tail of a loss, a whole step raises a row's margin by only 1.
LinePoint LineSearch::lengthen(LinePoint point, bool far) const {
  // This far out, a logistic loss has underflowed.
  constexpr int longest = 1024;
  const LinePoint whole = point;
  int length = 2;
  for (; length <= longest && (far || point.slope < -step_.gain / 2); length *= 2) {
    LinePoint further = at(length);
    if (!is_no_higher(further, point.value)) break;
    point = std::move(further);
  }
  // Twice the step mirrors the other coordinates about their optimum. Their error would then stay,
  // and keep each later search just as short.
  const bool only_mirrors = length == 4 && is_no_higher(whole, point.value);
  return only_mirrors ? whole : point;
}

// A row with a huge value is a wall: its loss is flat, and then rises at once. The search must end
// where the slope has begun to rise, so that the next Hessian knows of the wall.
std::optional<LinePoint> LineSearch::shorten() const {
  const double first_slope = at(0).slope;
  std::optional<LinePoint> best;
  double low = 0;
  double high = 1;
  while (true) {
    double length = (low + high) / 2;
    if (low == 0) length *= high;
    if (low > 0 && high > 4 * low) length = std::sqrt(low) * std::sqrt(high);
    if (length <= low || length >= high) return best;
    Vector x = place(length);
    if (x == place(low)) {
      low = length;
      continue;
    }
    std::optional<LinePoint> point;
    if (x != place(high)) point = evaluate(std::move(x));
    if (!point || !is_no_higher(*point, best ? best->value : step_.value)) {
      high = length;
      continue;
    }
    if (point->slope > 0.9 * first_slope) return point;
    low = length;
    best = std::move(point);
  }
}

}  // namespace firstk
