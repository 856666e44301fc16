#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "lib/model/optimizer_spec.h"
#include "lib/wire/peer_messages.h"

namespace firstk {

/// What an optimiser asks of its worker, one thing at a time. Each call returns at once, and its
/// `then` follows later.
class Teammate {
 public:
  virtual ~Teammate() = default;

  /// With this worker's share of the smooth objective at x, over the step's batch, and its
  /// gradient.
  virtual void evaluate(std::span<const double> x, std::uint64_t step,
                        std::function<void(double value, std::vector<double> gradient)> then) = 0;

  /// With the Hessian of that share at x, times the direction.
  virtual void multiply_hessian(std::span<const double> x, std::span<const double> direction,
                                std::function<void(std::vector<double> product)> then) = 0;

  /// With the sum of `values` over the team.
  virtual void sum(std::span<const double> values,
                   std::function<void(std::span<const double> sum)> then) = 0;

  virtual void end_step(double objective) = 0;
};

/// One member's copy of an optimiser. All copies take the same decisions, from the same sums.
class Replica {
 public:
  virtual ~Replica() = default;
  /// Ends with a call of Teammate::end_step.
  virtual void begin_step() = 0;
  [[nodiscard]] virtual bool converged() const { return false; }
  [[nodiscard]] virtual TeamState state() const = 0;
};

/// These throw WireError for a state that does not suit the method. The spec must outlive them.
std::unique_ptr<Replica> sgd_replica(Teammate& teammate, const OptimizerSpec& spec,
                                     const JoinTeam& order);
std::unique_ptr<Replica> admm_replica(Teammate& teammate, const OptimizerSpec& spec,
                                      const JoinTeam& order);

}  // namespace firstk
