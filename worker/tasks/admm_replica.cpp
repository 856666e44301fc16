#include <algorithm>
#include <cmath>
#include <optional>

#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/newton_cg.h"
#include "lib/optimize/objective.h"
#include "lib/wire/wire_error.h"
#include "worker/tasks/replica.h"

// Consensus ADMM. With f this worker's share s of the smooth objective:
//   x ← argmin f(x) + yᵀ(x − z) + (sρ/2)·‖x − z‖²,   x̂ = z + relaxation·(x − z),
//   z ← shrink(Σ (sρ·x̂ + y), l1) / ρ,                 y ← y + sρ·(x̂ − z).
// What decides ρ and the end is computed in plain loops, whose bits no processor changes.

namespace firstk {
namespace {

constexpr double relaxation = 1.6;
constexpr double local_reduction = 0.1;

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

class AdmmReplica final : public Replica {
 public:
  AdmmReplica(Teammate& teammate, const OptimizerSpec& spec, const JoinTeam& order)
      : teammate_(teammate),
        spec_(spec),
        share_(order.share),
        steps_(order.state.steps),
        z_(order.state.x),
        x_(z_) {
    if (order.state.rest.size() != 2) throw WireError("ADMM got a bad state");
    rho_ = order.state.rest[0];
    first_objective_ = order.state.rest[1];
  }

  void begin_step() override {
    teammate_.evaluate(z_, 0, [this](double value, std::vector<double> gradient) {
      value_at_z_ = value;
      if (!y_.empty()) return begin_local_solve();
      y_ = std::move(gradient);
      teammate_.sum(y_, std::bind_front(&AdmmReplica::start_duals, this));
    });
  }

  [[nodiscard]] bool converged() const override { return converged_; }

  [[nodiscard]] TeamState state() const override {
    return {steps_, z_, {rho_, first_objective_}, converged_};
  }

 private:
  [[nodiscard]] double l1(std::size_t i) const {
    return spec_.formulation.l1.empty() ? 0 : spec_.formulation.l1[i];
  }

  // A new team has lost the duals. These are the right ones if z is the optimum: y = −∇f(z), less
  // this worker's share of the whole objective's shortest subgradient.
  void start_duals(std::span<const double> gradient) {
    for (std::size_t i = 0; i < y_.size(); ++i) {
      const double slope =
          z_[i] == 0 ? shrink(gradient[i], l1(i)) : gradient[i] + std::copysign(l1(i), z_[i]);
      y_[i] = (share_ * slope) - y_[i];
    }
    begin_local_solve();
  }

  void begin_local_solve() { solve(newton_.emplace(x_, local_reduction)); }

  void solve(NewtonCg& newton) {
    const double stiffness = share_ * rho_;
    if (newton.need() == NewtonCg::Need::gradient) {
      teammate_.evaluate(newton.point(), 0,
                         [this, stiffness, &newton](double value, std::vector<double> gradient) {
                           for (std::size_t i = 0; i < z_.size(); ++i) {
                             const double away = newton.point()[i] - z_[i];
                             value += (y_[i] + (stiffness / 2 * away)) * away;
                             gradient[i] += y_[i] + (stiffness * away);
                           }
                           newton.give_gradient(value, std::move(gradient));
                           solve(newton);
                         });
    } else if (newton.need() == NewtonCg::Need::hessian_product) {
      teammate_.multiply_hessian(newton.point(), newton.direction(),
                                 [this, stiffness, &newton](std::vector<double> product) {
                                   add_scaled(stiffness, newton.direction(), product);
                                   newton.give_hessian_product(product);
                                   solve(newton);
                                 });
    } else {
      x_ = newton.point();
      share_solution();
    }
  }

  [[nodiscard]] double relaxed(std::size_t i) const {
    return z_[i] + (relaxation * (x_[i] - z_[i]));
  }

  // The primal residual is that of the step before, which saves a second all-reduce.
  void share_solution() {
    std::vector<double> values(z_.size());
    for (std::size_t i = 0; i < z_.size(); ++i) values[i] = (share_ * rho_ * relaxed(i)) + y_[i];
    values.push_back(value_at_z_);
    values.push_back(share_ * apart_);
    teammate_.sum(values, std::bind_front(&AdmmReplica::agree, this));
  }

  void agree(std::span<const double> sum) {
    const double objective = sum[z_.size()] + l1_penalty(spec_.formulation.l1, z_);
    if (steps_++ == 0) first_objective_ = objective;
    std::vector<double> z(z_.size());
    for (std::size_t i = 0; i < z.size(); ++i) {
      z[i] = shrink(sum[i], l1(i)) / rho_;
      y_[i] += share_ * rho_ * (relaxed(i) - z[i]);
    }
    const double moved = squared_distance(z, z_);
    if (moved_) adapt_rho(objective, sum.back(), std::max(*moved_, moved));
    moved_ = moved;
    apart_ = squared_distance(x_, z);
    z_ = std::move(z);
    teammate_.end_step(objective);
  }

  // The squared residuals are `apart` and ρ²·`moved`. In the objective's units they are ρ·`apart`
  // and ρ·`moved`, which makes both tests independent of its scale.
  void adapt_rho(double objective, double apart, double moved) {
    const double scale = std::max(std::abs(objective), 1e-9 * std::abs(first_objective_));
    converged_ = spec_.tolerance > 0 && rho_ * (apart + moved) <= spec_.tolerance * scale;

    // ADMM converges only if ρ settles, so changes come ever more seldom.
    constexpr double imbalance = 10;
    if (steps_ < next_change_) return;
    double factor = 1;
    if (apart > imbalance * moved) factor = 2;
    if (moved > imbalance * apart) factor = 0.5;
    if (factor == 1) return;
    rho_ = std::clamp(rho_ * factor, 1e-9, 1e9);
    next_change_ = steps_ + 2 + (++changes_ / 8);
  }

  Teammate& teammate_;
  const OptimizerSpec& spec_;
  double share_;
  std::uint64_t steps_;
  double rho_ = 0;
  double first_objective_ = 0;
  std::vector<double> z_;
  std::vector<double> x_;
  /// Empty until the team's first step.
  std::vector<double> y_;
  std::optional<NewtonCg> newton_;
  double value_at_z_ = 0;
  /// ‖x − z‖² after the last step, and the same of the change of z in it.
  double apart_ = 0;
  std::optional<double> moved_;
  std::uint64_t changes_ = 0;
  std::uint64_t next_change_ = 0;
  bool converged_ = false;
};

}  // namespace

std::unique_ptr<Replica> admm_replica(Teammate& teammate, const OptimizerSpec& spec,
                                      const JoinTeam& order) {
  return std::make_unique<AdmmReplica>(teammate, spec, order);
}

}  // namespace firstk
