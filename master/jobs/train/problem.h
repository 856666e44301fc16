#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "firstk/train_options.h"
#include "lib/model/gradient_spec.h"
#include "lib/model/row_function.h"
#include "lib/optimize/newton_step.h"
#include "lib/optimize/objective.h"
#include "master/jobs/train/coordinates.h"
#include "master/jobs/train/derivatives.h"

namespace firstk {

struct Model;

struct Penalty {
  double l2 = 0;
  double l1 = 0;
};

/// What a fit minimises, in the solver's coordinates: mean loss + (l2/2)·‖w‖² + l1·‖w‖₁.
class Problem {
 public:
  /// Returns the mean loss at the parameters, and writes its gradient.
  using MeanLoss =
      std::function<double(std::vector<double> parameters, std::span<double> gradient)>;

  /// `custom` is null for a built-in loss. Scans the data, and throws InputError.
  Problem(const TrainingSet& set, const CustomModel* custom, const TrainOptions& options,
          Decorrelation decorrelation);

  /// Changes the coordinates too, and forgets any warm start.
  void penalise(Penalty penalty, Decorrelation decorrelation);
  /// `cold_value` is the objective at the cold start.
  void start_from(std::span<const double> parameters, double cold_value);

  /// With an L1 penalty: the problem in only these features, whose coordinates are these of this
  /// one's. It serves only for `objective`, `l1_weights` and `gap_bound`.
  Problem(const Problem& whole, const Indices& features, const Indices& coordinates);

  [[nodiscard]] const TrainingSet& set() const { return set_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// See GradientSpec::model.
  [[nodiscard]] std::string name_for_workers() const {
    return linear() ? name_ : std::string(GradientSpec::custom_prefix) + name_;
  }
  [[nodiscard]] const RowFunction& function() const { return *function_; }
  [[nodiscard]] const std::vector<double>& start() const { return start_; }
  /// The parameters of a model that has learnt nothing.
  [[nodiscard]] std::vector<double> cold_parameters() const { return parameters_at(cold_start_); }
  /// Their objective after `start_from`, and else 0.
  [[nodiscard]] double cold_value() const { return cold_value_; }
  [[nodiscard]] const Moments& moments() const { return moments_; }
  [[nodiscard]] bool has_categories() const { return has_categories_; }
  /// The gap that a fit aims for by default. Where rounds cost next to nothing, the last digits are
  /// worth having.
  [[nodiscard]] double default_tol() const {
    return set_.entries() * set_.outputs() < 4'000'000 ? 1e-13 : 1e-7;
  }
  /// The L1 penalty of each coordinate. Empty where there is none.
  [[nodiscard]] const std::vector<double>& l1_weights() const { return l1_weights_; }
  [[nodiscard]] bool penalised() const { return l1_ > 0 || l2_ > 0; }
  [[nodiscard]] bool linear() const { return set_.loss() != Loss::custom; }
  /// Whether classes that can be separated, or labels of 0, would make the weights grow for ever.
  [[nodiscard]] bool may_have_no_optimum() const {
    const LossFunction& loss = set_.loss_function();
    return (loss.gives_probabilities || loss.power.value_or(2) < 2) && !penalised();
  }
  /// Whether an objective this far below the first one shows that classes can be separated.
  [[nodiscard]] bool separates_classes(double value, double first_value) const {
    return set_.loss_function().gives_probabilities && !penalised() && value < 1e-9 * first_value;
  }
  /// The shortfall of a fit that has no optimum.
  [[nodiscard]] std::string why_no_optimum() const;

  /// The smooth part of the objective. The problem must outlive it.
  [[nodiscard]] Objective objective(MeanLoss mean_loss) const;
  /// Both penalties together.
  [[nodiscard]] double penalty_at(const std::vector<double>& parameters) const;

  // Newton's method works in the parameters themselves, and only for a linear model.

  [[nodiscard]] Derivatives derivatives(Derivatives::MeanOverRows mean) const {
    return {std::move(mean), ridge(), set_.total_weight(), diagonal_};
  }
  [[nodiscard]] NewtonProblem for_newton(Derivatives& derivatives, std::size_t most_factored) const;
  /// The parameters that a fit may change.
  [[nodiscard]] Indices free_indices() const;
  /// The parameters that are not intercepts.
  [[nodiscard]] Indices weight_indices() const;

  /// The most by which a point with this objective and shortest subgradient can miss the optimum.
  [[nodiscard]] double gap_bound(double value, std::span<const double> slope) const;

  /// Roughly the largest curvature that a step meets, with a batch of this many rows.
  [[nodiscard]] double curvature(Examples sample, double batch_rows) const;

  [[nodiscard]] std::vector<double> parameters_at(std::span<const double> x) const {
    return coordinates_.parameters_at(x);
  }
  [[nodiscard]] const Basis& basis() const { return coordinates_; }
  [[nodiscard]] Formulation formulation() const { return {coordinates_, ridge(), l1_weights_}; }

  [[nodiscard]] Model model_at(std::span<const double> parameters) const;
  /// The inverse. Empty for a model of another shape.
  [[nodiscard]] std::vector<double> parameters_of(const Model& model) const;

 private:
  void hold_reference_levels();
  void count_pass(std::size_t entries) const;
  [[nodiscard]] double intercept_curvature(double value) const;
  [[nodiscard]] Ridge ridge() const { return {l2_, set_.outputs(), linear()}; }
  [[nodiscard]] std::size_t width() const { return start_.size() / set_.outputs(); }
  /// Of each output's parameters, those before the intercept.
  [[nodiscard]] std::size_t weights() const { return width() - (linear() ? 1 : 0); }

  const TrainingSet& set_;
  std::string name_;
  std::shared_ptr<const RowFunction> function_;
  bool intercept_;
  bool has_categories_;
  double l2_ = 0;
  double l1_ = 0;
  Moments moments_;
  Coordinates coordinates_;
  /// Names the features that lie far from zero, with their means.
  CurvatureRequest diagonal_;
  /// The features whose weights stay 0, ascending.
  Indices references_;
  std::vector<double> start_;
  std::vector<double> cold_start_;
  double cold_value_ = 0;
  std::vector<double> l1_weights_;
};

}  // namespace firstk
