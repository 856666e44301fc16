#include "master/jobs/train/standard_errors.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/hessian_factor.h"

// The covariance of the parameters is φ·H⁻¹/W, where H is the expected Hessian of the mean loss, W
// the total weight, and φ the dispersion. With H = RᵀR, a combination cᵀx of the parameters has the
// variance φ·‖R⁻ᵀc‖²/W. The data decides it only if c is orthogonal to the null space of H.

namespace firstk {
namespace {

class Covariance {
 public:
  Covariance(Derivatives& derivatives, const Vector& x, Indices free, Vectors hessian)
      : free_(std::move(free)),
        size_(x.size()),
        factor_(std::move(hessian), most_factored_parameters,
                [&](Vectors directions) {
                  for (Vector& direction : directions)
                    direction = spread_to(direction, free_, size_);
                  Section section = derivatives.section(x, directions);
                  for (Vector& product : section.products) product = entries_at(product, free_);
                  return section;
                }),
        null_space_(factor_.null_space()) {}

  [[nodiscard]] std::size_t rank() const { return factor_.rank(); }

  /// ‖R⁻ᵀc‖, or NaN where the combination is fixed or undecided.
  [[nodiscard]] double deviation_of(const Vector& combination) const {
    const Vector c = entries_at(combination, free_);
    const auto moves_it = [&](const Vector& flat) {
      double size = 0;
      for (std::size_t j = 0; j < c.size(); ++j) size += std::abs(c[j] * flat[j]);
      return std::abs(dot(c, flat)) > 1e-6 * size && size > 1e-12 * norm(flat);
    };
    if (norm(c) == 0 || !factor_.is_complete() || std::ranges::any_of(null_space_, moves_it))
      return NAN;
    Vector along;
    for (const Vector& direction : factor_.directions()) along.push_back(dot(direction, c));
    return norm(factor_.whiten(c, along));
  }

 private:
  Indices free_;
  std::size_t size_;
  HessianFactor factor_;
  Vectors null_space_;
};

}  // namespace

std::string obstacle_to_errors(const Problem& problem, std::size_t most_parameters) {
  const LossFunction& loss = problem.set().loss_function();
  if (!loss.is_likelihood())
    return fmt::format("the {} loss is no likelihood; choose another", loss.name);
  if (problem.penalised())
    return spell_options("a penalty biases the weights; leave out @l1, @l2 and @cv");
  if (problem.start().size() <= most_parameters) return {};
  return fmt::format(
      "the model has {} parameters, and the Hessian of at most {} can be factored; use fewer "
      "features",
      problem.start().size(), most_parameters);
}

void add_standard_errors(const Evaluator& evaluator, const Vector& parameters, Model& model) {
  const Problem& problem = evaluator.problem();
  const TrainingSet& set = problem.set();
  Derivatives derivatives =
      problem.derivatives([&](CurvatureRequest request, const Block& operand) {
        request.is_expected = true;
        return evaluator.mean_curvature(request, operand);
      });
  const Indices free = problem.free_indices();
  Expansion expansion = derivatives.expand(parameters, free);
  const Covariance covariance(derivatives, parameters, free, std::move(expansion.hessian));

  double dispersion = 1;
  if (set.loss_function().has_dispersion) {
    // Counting rows, and not their weight, makes the errors independent of the weights' unit.
    const double freedom = static_cast<double>(problem.moments().rows_with_weight) -
                           static_cast<double>(covariance.rank());
    dispersion = freedom > 0 ? 2 * expansion.value * set.total_weight() / freedom : NAN;
    if (std::isfinite(dispersion)) model.dispersion = dispersion;
  }
  const std::size_t outputs = set.outputs();
  const std::size_t width = set.cols() + 1;
  model.standard_errors.setConstant(model.weights.rows(), model.weights.cols(), NAN);
  model.intercept_standard_errors.resize(model.weights.rows());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::size_t j = i % width;
    Vector combination(parameters.size());
    // Under softmax, the model's coefficients add up to 0 over the classes.
    for (std::size_t k = 0; outputs > 1 && k < outputs; ++k)
      combination[(k * width) + j] = -1 / static_cast<double>(outputs);
    combination[i] += 1;
    (j < set.cols() ? model.standard_errors(i / width, set.given_column(j))
                    : model.intercept_standard_errors(i / width)) =
        covariance.deviation_of(combination) * std::sqrt(dispersion / set.total_weight());
  }
}

}  // namespace firstk
