#include "lib/optimize/objective.h"
#include "lib/wire/wire_error.h"
#include "worker/tasks/replica.h"

namespace firstk {
namespace {

class SgdReplica final : public Replica {
 public:
  SgdReplica(Teammate& teammate, const OptimizerSpec& spec, const JoinTeam& order)
      : teammate_(teammate),
        l1_(spec.formulation.l1),
        sgd_(order.state.x, spec.formulation.l1, spec.schedule) {
    if (order.state.rest.size() != order.state.x.size()) throw WireError("SGD got a bad state");
    sgd_.go_on_from(order.state.steps, order.state.x, order.state.rest);
  }

  void begin_step() override {
    teammate_.evaluate(sgd_.x(), sgd_.steps_done(),
                       [this](double value, std::vector<double> gradient) {
                         gradient.push_back(value);
                         teammate_.sum(gradient, std::bind_front(&SgdReplica::step, this));
                       });
  }

  [[nodiscard]] TeamState state() const override {
    return {sgd_.steps_done(), sgd_.x(), sgd_.velocity()};
  }

 private:
  void step(std::span<const double> sum) {
    const double objective = sum.back() + l1_penalty(l1_, sgd_.x());
    sgd_.step(sum.first(sum.size() - 1));
    teammate_.end_step(objective);
  }

  Teammate& teammate_;
  std::span<const double> l1_;
  Sgd sgd_;
};

}  // namespace

std::unique_ptr<Replica> sgd_replica(Teammate& teammate, const OptimizerSpec& spec,
                                     const JoinTeam& order) {
  return std::make_unique<SgdReplica>(teammate, spec, order);
}

}  // namespace firstk
