#pragma once

#include "master/drivers/round/round_state.h"

namespace firstk {

/// This early in a round, silence says nothing about a worker.
inline constexpr Seconds hold_off = 0.001;

/// Decides what is computed in one round, beyond the units that are not spare, which start with
/// the round. Does no I/O and reads no clock.
///
/// The round itself keeps enough units queued for every stripe when workers are lost, so a
/// schedule is only about speed. It must not cancel a unit without which a stripe falls short.
class Schedule {
 public:
  virtual ~Schedule() = default;

  /// Called when the round starts, and when a worker has come or gone, before the round makes up
  /// for what is missing.
  virtual void prepare(RoundState& /*state*/, Time /*now*/) {}

  virtual void on_reply(const RoundState& state, WorkerId from, Time now) = 0;

  /// Called after each batch of events. Returns when to call it again if nothing happens.
  virtual Time steer(RoundState& state, Time now) = 0;
};

}  // namespace firstk
