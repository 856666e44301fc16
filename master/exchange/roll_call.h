#pragma once

#include "master/session.h"

namespace firstk {

/// Asks some workers again and again for a sign of life, so that a frozen one is found before it is
/// late. That is worth the messages only where a vector takes long on a link.
///
/// Silence on the part of many means only that all is slow.
class RollCall {
 public:
  /// One that asks nobody.
  RollCall() = default;
  /// To do without a worker would cost about `cost`. It gets a quarter of that to answer, and at
  /// least `least_patience`. Nobody is asked where that is longer than `vector_time`, or where the
  /// workers are many.
  RollCall(Master& master, const std::set<WorkerId>& workers, Seconds vector_time, Seconds cost,
           Seconds least_patience, Time now);

  [[nodiscard]] Seconds patience() const { return patience_; }
  /// Any byte from the worker is a sign of life. This gives one that has come another way.
  void vouch_for(WorkerId worker);
  void forget(WorkerId worker) { asked_.erase(worker); }

  /// Asks again if that is due, and then returns the workers whose time is up.
  std::set<WorkerId> call(Time now);
  [[nodiscard]] Time next_call() const { return next_call_; }

 private:
  Master* master_ = nullptr;
  Seconds patience_ = never;
  Time last_call_ = never;
  Time next_call_ = never;
  /// How many calls each worker has let pass.
  std::map<WorkerId, int> asked_;
};

}  // namespace firstk
