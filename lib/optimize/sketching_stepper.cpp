#include <algorithm>
#include <cmath>
#include <optional>

#include "lib/base/random.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/cholesky.h"
#include "lib/optimize/newton_step.h"

// Conjugate gradients with the preconditioner UUᵀ + E. UUᵀ is a Nyström sketch of the Hessian, as
// in Frangella, Tropp and Udell (2023). The diagonal E is what the sketch leaves of the Hessian's
// own, which is our addition: features that share a few strong factors still differ in what
// remains.

namespace firstk {
namespace {

constexpr int most_passes = 300;
constexpr int most_tries_beyond_zero = 4;
constexpr std::size_t most_sketch_columns = 64;
// The sketch is sent to every worker, and comes back from each.
constexpr std::size_t most_sketch_numbers = std::size_t{1} << 22U;

class Preconditioner {
 public:
  Preconditioner(Vectors sketch, const Vector& diagonal)
      : columns_(std::move(sketch)), scale_(diagonal) {
    for (const Vector& column : columns_) {
      for (std::size_t j = 0; j < column.size(); ++j) scale_[j] -= column[j] * column[j];
    }
    for (std::size_t j = 0; j < scale_.size(); ++j) {
      // The floor keeps the cancellation in `apply` within float64.
      const double rest = std::max(scale_[j], 1e-10 * diagonal[j]);
      scale_[j] = std::isnormal(diagonal[j]) ? 1 / std::sqrt(rest) : 0;
    }
    for (Vector& column : columns_) rescale(column);
    Vectors core(columns_.size());
    for (std::size_t i = 0; i < core.size(); ++i) {
      core[i] = project(columns_[i]);
      core[i][i] += 1;
    }
    core_ = Cholesky(core, Vector(core.size(), 1e16), 0);
  }

  /// Its inverse times `vector`, by Woodbury's identity.
  [[nodiscard]] Vector apply(Vector vector) const {
    rescale(vector);
    const Vector parts = core_.backward(core_.forward(project(vector)));
    for (std::size_t i = 0; i < parts.size(); ++i) add_scaled(-parts[i], columns_[i], vector);
    rescale(vector);
    return vector;
  }

 private:
  void rescale(Vector& vector) const {
    for (std::size_t j = 0; j < vector.size(); ++j) vector[j] *= scale_[j];
  }

  [[nodiscard]] Vector project(const Vector& vector) const {
    Vector parts(columns_.size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = dot(columns_[i], vector);
    return parts;
  }

  /// E^(−1/2)·U
  Vectors columns_;
  /// E^(−1/2), and 0 for a coordinate that must not move.
  Vector scale_;
  Cholesky core_;
};

/// U = HV·L⁻ᵀ, where LLᵀ = VᵀHV.
Vectors nystrom_factor(const Section& section) {
  const std::size_t count = section.products.size();
  const Cholesky cholesky(section.curvatures, Vector(count, 1e16), 1e-10);
  const std::size_t rank = cholesky.pivots().size();
  Vectors factor(rank, Vector(section.products[0].size()));
  for (std::size_t k = 0; k < rank; ++k) {
    const Vector parts = cholesky.backward(spread_to({1}, {k}, rank));
    for (std::size_t i = 0; i < count; ++i) add_scaled(parts[i], section.products[i], factor[k]);
  }
  return factor;
}

/// Without centring, a feature far from zero would take many passes to tell from the intercept.
Section centred_section(const NewtonProblem& problem, const Vector& x, Vectors directions) {
  for (Vector& direction : directions) problem.uncentre(direction);
  Section section = problem.objective.section(x, directions);
  for (Vector& product : section.products) problem.centre(product);
  return section;
}

/// Minimises the quadratic model at x by conjugate gradients, in centred coordinates.
///
/// An L1 penalty is linear for as long as no coordinate changes its sign. So a coordinate that
/// reaches zero is held there, and the iteration starts again without it.
class ModelSearch {
 public:
  ModelSearch(const NewtonProblem& problem, const Vector& x, const Expansion& expansion)
      : problem_(problem),
        x_(x),
        step_(start_step(problem, x, expansion)),
        gradient_(expansion.gradient),
        diagonal_(spread_to(entries_at(expansion.diagonal, problem.free), problem.free, x.size())),
        signs_(problem.l1.size()) {
    problem.centre(gradient_);
    for (const Offset& offset : problem.offsets) {
      if (offset.is_constant) diagonal_[offset.weight] = 0;
    }
    step_.rank = static_cast<std::size_t>(
        std::ranges::count_if(diagonal_, [](double entry) { return std::isnormal(entry); }));
    for (std::size_t j = 0; j < signs_.size(); ++j) {
      const double l1 = problem.l1[j];
      if (l1 == 0) continue;
      if (!std::isnormal(diagonal_[j]) || (x[j] == 0 && std::abs(gradient_[j]) <= l1)) {
        step_.gain += l1 * std::abs(x[j]);
        hold_at_zero(j);
      } else {
        signs_[j] = std::copysign(1.0, x[j] != 0 ? x[j] : -gradient_[j]);
        gradient_[j] += signs_[j] * l1;
      }
    }
  }

  /// The Hessian's diagonal, with zeros for the coordinates that do not move.
  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }

  NewtonStep run(const Vectors& sketch, double small_gain) && {
    std::optional<Preconditioner> preconditioner;
    Vectors search(1);
    double size = 0;
    double first_size = 0;
    while (passes_ < most_passes) {
      if (!preconditioner) {
        search[0] = preconditioner.emplace(sketch, diagonal_).apply(gradient_);
        size = dot(gradient_, search[0]);
        first_size = std::max(first_size, size);
      }
      const double enough = step_.gain > small_gain ? 1e-4 : 1e-8;
      if (!(size > enough * first_size)) return std::move(step_);
      const Section along = section(search);
      const double curvature = along.curvatures[0][0];
      const double room = length_to_first_zero(search[0]);
      if (!(curvature > 0) && std::isinf(room)) break;
      if (room * curvature < size) {
        move_to_zeros(search[0], along, room, curvature > 0 ? size / curvature : room);
        preconditioner.reset();
        continue;
      }
      move(-size / curvature, search[0], along);
      Vector next = preconditioner->apply(gradient_);
      const double next_size = dot(gradient_, next);
      add_scaled(next_size / size, search[0], next);
      search[0] = std::move(next);
      size = next_size;
    }
    step_.optimal = false;
    return std::move(step_);
  }

 private:
  Section section(const Vectors& directions) {
    ++passes_;
    return centred_section(problem_, x_, directions);
  }

  [[nodiscard]] double gain_of(double length, const Vector& direction, const Section& along) const {
    return -length * (dot(gradient_, direction) + (length * along.curvatures[0][0] / 2));
  }

  void move(double length, const Vector& direction, const Section& along) {
    step_.gain += gain_of(length, direction, along);
    add_scaled(length, direction, step_.direction);
    add_scaled(length, along.products[0], gradient_);
  }

  /// How far coordinate j can go against `search` before it reaches zero.
  [[nodiscard]] double length_to_zero(const Vector& search, std::size_t j) const {
    if (!(signs_[j] * search[j] > 0)) return HUGE_VAL;
    return std::max(0.0, (x_[j] + step_.direction[j]) / search[j]);
  }

  [[nodiscard]] double length_to_first_zero(const Vector& search) const {
    double length = HUGE_VAL;
    for (std::size_t j = 0; j < signs_.size(); ++j) {
      length = std::min(length, length_to_zero(search, j));
    }
    return length;
  }

  /// Many coordinates may have to reach zero, so this first tries to go on beyond the first one,
  /// with each of them stopped at zero.
  void move_to_zeros(const Vector& search, const Section& along, double room, double best_length) {
    Vector lengths(signs_.size());
    for (std::size_t j = 0; j < lengths.size(); ++j) lengths[j] = length_to_zero(search, j);
    double length = best_length;
    for (int tries = 0;; ++tries) {
      if (length <= room || tries == most_tries_beyond_zero) {
        length = room;
        move(-length, search, along);
        break;
      }
      Vectors stopped{search};
      for (std::size_t j = 0; j < lengths.size(); ++j)
        stopped[0][j] *= std::min(length, lengths[j]);
      const Section beyond = section(stopped);
      if (gain_of(-1, stopped[0], beyond) > gain_of(-room, search, along)) {
        move(-1, stopped[0], beyond);
        break;
      }
      length /= 8;
    }
    for (std::size_t j = 0; j < lengths.size(); ++j) {
      if (lengths[j] <= length) hold_at_zero(j);
    }
  }

  void hold_at_zero(std::size_t j) {
    step_.direction[j] = -x_[j];
    step_.held.push_back(j);
    diagonal_[j] = signs_[j] = 0;
  }

  const NewtonProblem& problem_;
  const Vector& x_;
  NewtonStep step_;
  /// That of the model at the end of the step so far, with the L1 penalty's slope.
  Vector gradient_;
  Vector diagonal_;
  /// The side of zero on which each moving coordinate with an L1 penalty stays, and else 0.
  Vector signs_;
  int passes_ = 0;
};

/// Two passes. The second starts from the first's answer, which leans towards the strong factors.
Vectors sketch_hessian(const NewtonProblem& problem, const Vector& x, const Vector& diagonal) {
  const std::size_t count =
      std::clamp<std::size_t>(most_sketch_numbers / x.size(), 1, most_sketch_columns);
  Random random{0};
  Vectors columns(count, Vector(x.size()));
  for (Vector& column : columns) {
    for (std::size_t j = 0; j < x.size(); ++j) {
      column[j] = random.gaussian() * std::sqrt(diagonal[j]);
    }
  }
  for (int pass = 0; pass < 2 && !columns.empty(); ++pass) {
    for (Vector& column : columns) {
      for (std::size_t j = 0; j < x.size(); ++j) {
        column[j] = std::isnormal(diagonal[j]) ? column[j] / diagonal[j] : 0;
      }
    }
    columns = nystrom_factor(centred_section(problem, x, std::move(columns)));
  }
  return columns;
}

}  // namespace

NewtonStep sketched_step(const NewtonProblem& problem, const Vector& x, double small_gain) {
  const Expansion expansion = problem.objective.expand(x, {});
  ModelSearch search(problem, x, expansion);
  const Vectors columns = sketch_hessian(problem, x, search.diagonal());
  NewtonStep step = std::move(search).run(columns, small_gain);
  problem.uncentre(step.direction);
  return step;
}

}  // namespace firstk
