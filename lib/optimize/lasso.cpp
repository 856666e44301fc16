#include "lib/optimize/lasso.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "lib/matrix/vector_kernels.h"

// An active-set method, after Osborne, Presnell and Turlach (2000). With the signs of the active
// coordinates fixed, the problem is least squares. Each move goes towards that minimum, until a
// coordinate reaches zero and leaves. At the minimum, the coordinate with the steepest slope
// enters. All columns and the residual are rotated together, so that the active columns stay
// triangular. Unlike coordinate descent, it is no slower on features that are nearly equal.

namespace firstk {
namespace {

class ActiveSet {
 public:
  ActiveSet(Vectors columns, Vector q, const Vector& x, const Vector& l1)
      : columns_(std::move(columns)),
        residual_(std::move(q)),
        x_(x),
        l1_(l1),
        roles_(x.size(), Role::at_zero),
        signs_(x.size()),
        result_{Vector(x.size())} {
    for (const Vector& column : columns_) lengths_.push_back(norm(column));
    for (std::size_t j = 0; j < x.size(); ++j) {
      if (lengths_[j] == 0) {
        roles_[j] = Role::barred;
        if (l1[j] > 0) result_.step[j] = -x[j];
        result_.gain += l1[j] * std::abs(x[j]);
      } else if (x[j] != 0 || l1[j] == 0) {
        enter(j, x[j]);
      }
    }
  }

  LassoStep solve() && {
    for (std::size_t moves = 0; moves < 100 + (20 * x_.size()); ++moves) {
      if (!move()) continue;
      const std::optional<std::size_t> next = steepest_at_zero();
      if (!next) return std::move(result_);
      enter(*next, -dot(columns_[*next], residual_));
    }
    result_.optimal = false;
    return std::move(result_);
  }

 private:
  enum class Role : std::uint8_t { active, at_zero, barred };

  struct Rotation {
    std::size_t row;
    double cosine;
    double sine;
  };

  /// Returns whether it reached the minimum for the active signs.
  bool move() {
    const std::size_t count = active_.size();
    // With U the active triangle, pull = residual + U⁻ᵀ·(l1·signs), and the move is −U⁻¹·pull.
    Vector pull(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t j = active_[i];
      const std::span<const double> above = std::span(columns_[j]).first(i);
      pull[i] = ((l1_[j] * signs_[j]) - dot(above, pull)) / columns_[j][i];
    }
    add_scaled(1, std::span(residual_).first(count), pull);
    Vector back = pull;
    double length = 1;
    std::optional<std::size_t> leaving;
    for (std::size_t i = count; i-- > 0;) {
      const std::size_t j = active_[i];
      back[i] /= columns_[j][i];
      add_scaled(-back[i], std::span(columns_[j]).first(i), back);
      const double room = std::max(0.0, signs_[j] * (x_[j] + result_.step[j]));
      if (l1_[j] == 0 || length * signs_[j] * back[i] <= room) continue;
      length = room / (signs_[j] * back[i]);
      leaving = i;
    }
    for (std::size_t i = 0; i < count; ++i) result_.step[active_[i]] -= length * back[i];
    add_scaled(-length, pull, residual_);
    result_.gain += length * (1 - (length / 2)) * dot(pull, pull);
    // Only rounding errors turn a coordinate back as it enters, and they would do so for ever.
    if (leaving) leave(*leaving, length == 0 && *leaving + 1 == count);
    return !leaving;
  }

  [[nodiscard]] std::optional<std::size_t> steepest_at_zero() const {
    std::optional<std::size_t> steepest;
    double largest = 0;
    for (std::size_t j = 0; j < x_.size(); ++j) {
      if (roles_[j] != Role::at_zero) continue;
      const double excess = std::abs(dot(columns_[j], residual_)) - ((1 + 1e-10) * l1_[j]);
      if (excess / lengths_[j] <= largest) continue;
      largest = excess / lengths_[j];
      steepest = j;
    }
    return steepest;
  }

  /// Visits the residual and the columns that are not in the triangle.
  template <class Visit>
  void for_each_other(Visit visit) {
    visit(residual_);
    for (std::size_t j = 0; j < x_.size(); ++j) {
      if (roles_[j] == Role::at_zero) visit(columns_[j]);
    }
  }

  void enter(std::size_t j, double side) {
    const std::size_t row = active_.size();
    Vector& column = columns_[j];
    // A column that depends on the active ones gets a trace of curvature in a new row. The next
    // move then runs along the dependence until a coordinate leaves.
    const double trace = 1e-14 * lengths_[j];
    if (norm(std::span(column).subspan(row)) < trace) {
      for (Vector& other : columns_) other.push_back(0);
      residual_.push_back(0);
      column.back() = trace;
    }
    roles_[j] = Role::active;
    signs_[j] = std::copysign(1.0, side);
    active_.push_back(j);

    // Householder's reflection clears the column below the diagonal.
    const std::span<double> below = std::span(column).subspan(row);
    const double diagonal = -std::copysign(norm(below), below[0]);
    below[0] -= diagonal;
    const double length = norm(below);
    for (double& entry : below) entry /= length;
    for_each_other([&](Vector& other) {
      const std::span<double> part = std::span(other).subspan(row);
      add_scaled(-2 * dot(below, part), below, part);
    });
    std::ranges::fill(below, 0);
    below[0] = diagonal;
  }

  void leave(std::size_t place, bool for_good) {
    const std::size_t j = active_[place];
    result_.step[j] = -x_[j];
    roles_[j] = for_good ? Role::barred : Role::at_zero;
    active_.erase(active_.begin() + static_cast<std::ptrdiff_t>(place));

    // Givens's rotations bring the later columns back onto the diagonal.
    std::vector<Rotation> rotations;
    const auto rotate = [&](Vector& column) {
      for (const auto [row, cosine, sine] : rotations) {
        const double upper = column[row];
        column[row] = (cosine * upper) + (sine * column[row + 1]);
        column[row + 1] = (cosine * column[row + 1]) - (sine * upper);
      }
    };
    for (std::size_t row = place; row < active_.size(); ++row) {
      Vector& column = columns_[active_[row]];
      rotate(column);
      const double length = std::hypot(column[row], column[row + 1]);
      rotations.push_back({row, column[row] / length, column[row + 1] / length});
      column[row] = length;
      column[row + 1] = 0;
    }
    for_each_other(rotate);
  }

  Vectors columns_;
  /// Rd + q.
  Vector residual_;
  const Vector& x_;
  const Vector& l1_;
  Vector lengths_;
  std::vector<Role> roles_;
  Vector signs_;
  Indices active_;
  LassoStep result_;
};

}  // namespace

LassoStep solve_lasso(Vectors columns, Vector q, const Vector& x, const Vector& l1) {
  return ActiveSet(std::move(columns), std::move(q), x, l1).solve();
}

}  // namespace firstk
