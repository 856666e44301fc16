#include "master/jobs/train/split_fit.h"

#include <algorithm>

#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/lbfgs.h"
#include "lib/optimize/newton.h"
#include "lib/optimize/quadratic_model.h"

namespace firstk {
namespace {

/// How many gradients of one model a Hessian costs.
double hessian_cost(const TrainingSet& set) {
  const CurvatureRequest request{CurvatureRequest::Kind::hessian,
                                 std::vector<std::uint64_t>(set.cols())};
  return request.cost({set.outputs(), set.cols() + 1}, set.shape(), set.entries());
}

/// A fit that falls back on Newton's method, in rounds of its own, where its own steps fail.
class FitWithFallback : public SplitFit {
 public:
  FitWithFallback(SplitContext& context, std::size_t split)
      : context_(context), split_(split), problem_(context.problem) {}

  void begin(Penalty penalty, SplitPoint from) final {
    problem_.penalise(penalty_ = penalty, Decorrelation::none);
    point_ = std::move(from);
    first_value_ = std::max(first_value_, point_.loss());
    state_ = State::stepping;
    begin_steps();
  }

  std::optional<Vector> next() final {
    if (state_ == State::done) return std::nullopt;
    std::optional<Vector> wanted = state_ == State::stepping ? next_step() : std::nullopt;
    if (state_ == State::failed) return by_newton();
    if (!wanted) state_ = State::done;
    return wanted;
  }

  void take(SplitPoint point) final {
    if (state_ == State::stepping) return take_step(std::move(point));
    point_ = std::move(point);
    state_ = State::done;
  }

  [[nodiscard]] const SplitPoint& point() const final { return point_; }

 protected:
  virtual void begin_steps() = 0;
  virtual std::optional<Vector> next_step() = 0;
  virtual void take_step(SplitPoint point) = 0;

  void fall_back() { state_ = State::failed; }
  void move_to(SplitPoint point) { point_ = std::move(point); }
  [[nodiscard]] SplitContext& context() const { return context_; }
  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Penalty penalty() const { return penalty_; }
  [[nodiscard]] double value_of(const SplitPoint& point) const {
    return point.loss() + problem_.penalty_at(point.parameters);
  }
  /// The objective, unless that is the 0 of an exact fit.
  [[nodiscard]] double scale() const { return std::max(value_of(point_), 1e-9 * first_value_); }

  /// Over the split's own rows, or else over all.
  [[nodiscard]] Derivatives::MeanOverRows mean_over_rows(bool own) const {
    return [this, own](const CurvatureRequest& request, const Block& operand) {
      Vector means = context_.resident.mean_curvature(request, operand, context_.check,
                                                      {own ? split_ : context_.splits});
      for (double& mean : means) mean /= own ? point_.scores.weight : 1;
      return means;
    };
  }

 private:
  enum class State : std::uint8_t { stepping, failed, done };

  Vector by_newton() {
    constexpr int most_iterations = 500;
    Derivatives derivatives = problem_.derivatives(mean_over_rows(true));
    Newton newton(problem_.for_newton(derivatives, context_.most_factored), point_.parameters,
                  value_of(point_), {context_.tol, first_value_});
    for (int i = 0; i < most_iterations && newton.status() == Newton::Status::running; ++i)
      newton.step();
    return newton.x();
  }

  SplitContext& context_;
  std::size_t split_;
  Problem problem_;
  Penalty penalty_;
  SplitPoint point_;
  double first_value_ = 0;
  State state_ = State::done;
};

/// Newton's steps with a Hessian that may be old, and of all rows rather than the split's. From one
/// penalty to the next, and from one split to another, a Hessian changes little. It is summed anew
/// only when the steps shrink so slowly that this is cheaper than going on.
class ChordFit final : public FitWithFallback {
 public:
  ChordFit(SplitContext& context, std::size_t split)
      : FitWithFallback(context, split),
        free_(context.problem.free_indices()),
        is_quadratic_(context.problem.set().loss_function().is_quadratic),
        needs_own_(is_quadratic_) {}

 private:
  void begin_steps() override {
    steps_ = shares_ = 0;
    last_gain_ = HUGE_VAL;
    is_exact_ = is_quadratic_ && hessian_;
    hessian_ ? build_model() : refresh();
  }

  std::optional<Vector> next_step() override {
    constexpr int most_steps = 50;
    const double wanted = context().tol * scale();
    std::optional<QuadraticModel::Step> step = minimise(wanted);
    // Only steps that shrink show that an old Hessian still tells how much is left to gain.
    const bool is_trusted =
        step && (is_exact_ || step->gain <= std::max(last_gain_ / 4, 1e-3 * wanted));
    if (is_trusted && steps_ > 0 && step->gain <= wanted) return std::nullopt;
    if (step && !is_exact_ && steps_ > 0 && is_too_slow(step->gain, wanted)) {
      refresh();
      step = minimise(wanted);
    }
    if (!step || ++steps_ > most_steps) {
      fall_back();
      return std::nullopt;
    }
    last_gain_ = step->gain;
    Vector trial = point().parameters;
    for (std::size_t i = 0; i < free_.size(); ++i) trial[free_[i]] += step->direction[i];
    return trial;
  }

  void take_step(SplitPoint trial) override {
    if (value_of(trial) <= value_of(point()) + (1e-12 * scale())) {
      is_exact_ = is_quadratic_;
      return move_to(std::move(trial));
    }
    if (is_exact_) return fall_back();
    refresh();
    last_gain_ = HUGE_VAL;
    steps_ = 0;
  }

  [[nodiscard]] bool is_too_slow(double gain, double wanted) const {
    if (gain > last_gain_ / 4) return true;
    // In a shared pass, a further model costs about half of a gradient.
    const double cost = 2 * hessian_cost(problem().set()) /
                        (may_share() ? static_cast<double>(context().splits) : 1);
    return std::log(wanted / gain) / std::log(gain / last_gain_) > 2 + cost;
  }

  [[nodiscard]] bool may_share() const { return !needs_own_ && shares_ < 2; }

  void refresh() {
    needs_own_ = is_exact_ = !may_share();
    ++shares_;
    std::shared_ptr<const Vectors>& target = needs_own_ ? hessian_ : context().shared_hessian;
    if (needs_own_ || !target) {
      const TrainingSet& set = problem().set();
      Derivatives of_loss(mean_over_rows(needs_own_), {0, set.outputs()}, set.total_weight(), {});
      target = std::make_shared<const Vectors>(of_loss.expand(point().parameters, free_).hessian);
    }
    hessian_ = target;
    build_model();
  }

  [[nodiscard]] Vector for_each_weight(double value) const {
    const std::size_t width = problem().set().cols() + 1;
    Vector values(free_.size());
    for (std::size_t i = 0; i < free_.size(); ++i)
      values[i] = (free_[i] % width) + 1 < width ? value : 0;
    return values;
  }

  void build_model() {
    model_ = std::make_unique<QuadraticModel>(hessian_, for_each_weight(penalty().l2),
                                              for_each_weight(penalty().l1));
  }

  std::optional<QuadraticModel::Step> minimise(double wanted) {
    const Vector x = entries_at(point().parameters, free_);
    Vector gradient = for_each_weight(penalty().l2);
    for (std::size_t i = 0; i < x.size(); ++i)
      gradient[i] = (gradient[i] * x[i]) + point().gradient[free_[i]];
    return model_->minimise(x, gradient, wanted / 100);
  }

  Indices free_;
  bool is_quadratic_;
  /// Whether Hessians of all rows have once failed it twice under one penalty.
  bool needs_own_;
  /// Whether the Hessian is the split's own, at its point.
  bool is_exact_ = false;
  std::shared_ptr<const Vectors> hessian_;
  std::unique_ptr<QuadraticModel> model_;
  /// These two count under the current penalty.
  int shares_ = 0;
  int steps_ = 0;
  double last_gain_ = HUGE_VAL;
};

class LbfgsFit final : public FitWithFallback {
 public:
  using FitWithFallback::FitWithFallback;

 private:
  void begin_steps() override {
    const Objective objective =
        problem().objective([this](const Vector& /*known*/, std::span<double> gradient) {
          std::ranges::copy(latest_.gradient, gradient.begin());
          return latest_.loss();
        });
    latest_ = point();
    steps_ = 0;
    lbfgs_ =
        std::make_unique<Lbfgs>(objective, problem().basis().coordinates_of(latest_.parameters),
                                problem().l1_weights(), context().tol);
    lbfgs_->step();
  }

  std::optional<Vector> next_step() override {
    constexpr int most_steps = 2000;
    const Vector& x = lbfgs_->next_point();
    if (lbfgs_->status() == Lbfgs::Status::running && ++steps_ <= most_steps)
      return problem().parameters_at(x);
    if (lbfgs_->status() != Lbfgs::Status::converged) fall_back();
    lbfgs_.reset();
    return std::nullopt;
  }

  void take_step(SplitPoint trial) override {
    latest_ = std::move(trial);
    const Vector tried = lbfgs_->next_point();
    lbfgs_->step();
    if (lbfgs_->x() == tried) move_to(std::move(latest_));
  }

  std::unique_ptr<Lbfgs> lbfgs_;
  SplitPoint latest_;
  int steps_ = 0;
};

}  // namespace

std::unique_ptr<SplitFit> make_split_fit(SplitContext& context, std::size_t split) {
  // The master keeps a Hessian and a factor for each split.
  constexpr double most_numbers = 1U << 25U;
  constexpr double free_flops = 3e7;
  constexpr double most_passes = 100;
  const TrainingSet& set = context.problem.set();
  const auto size = static_cast<double>(context.problem.start().size());
  const double pass = gradient_flops(static_cast<double>(set.entries()), set.outputs());
  const bool is_narrow = size <= static_cast<double>(context.most_factored) &&
                         size * size * static_cast<double>(context.splits) <= most_numbers &&
                         size * size * size / 3 <= free_flops + (most_passes * pass) &&
                         hessian_cost(set) <= most_passes;
  if (is_narrow) return std::make_unique<ChordFit>(context, split);
  return std::make_unique<LbfgsFit>(context, split);
}

}  // namespace firstk
