#include <algorithm>
#include <cmath>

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

constexpr int most_iterations = 300;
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

class SketchingStepper final : public NewtonStepper {
 public:
  explicit SketchingStepper(const NewtonProblem& problem) : problem_(problem) {}

  NewtonStep step_from(const Vector& x, double small_gain, bool /*is_first*/) override {
    Expansion expansion = problem_.objective.expand(x, {});
    const Vector diagonal =
        spread_to(entries_at(expansion.diagonal, problem_.free), problem_.free, x.size());
    const Preconditioner preconditioner(sketch(x, diagonal), diagonal);

    NewtonStep step = start_step(problem_, x, expansion);
    step.rank = static_cast<std::size_t>(
        std::ranges::count_if(diagonal, [](double entry) { return std::isnormal(entry); }));
    Vector& gradient = expansion.gradient;
    Vectors search{preconditioner.apply(gradient)};
    double size = dot(gradient, search[0]);
    const double first_size = size;
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      const double enough = step.gain > small_gain ? 1e-4 : 1e-8;
      if (!(size > enough * first_size)) return step;
      const Section section = problem_.objective.section(x, search);
      if (!(section.curvatures[0][0] > 0)) break;
      const double length = size / section.curvatures[0][0];
      add_scaled(-length, search[0], step.direction);
      add_scaled(-length, section.products[0], gradient);
      step.gain += length * size / 2;

      Vector next = preconditioner.apply(gradient);
      const double next_size = dot(gradient, next);
      add_scaled(next_size / size, search[0], next);
      search[0] = std::move(next);
      size = next_size;
    }
    step.optimal = false;
    return step;
  }

 private:
  /// Two passes. The second starts from the first's answer, which leans towards the strong factors.
  Vectors sketch(const Vector& x, const Vector& diagonal) {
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
      columns = nystrom_factor(problem_.objective.section(x, columns));
    }
    return columns;
  }

  const NewtonProblem& problem_;
};

}  // namespace

std::unique_ptr<NewtonStepper> sketching_stepper(const NewtonProblem& problem) {
  return std::make_unique<SketchingStepper>(problem);
}

}  // namespace firstk
