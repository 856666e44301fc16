#pragma once

#include "master/exchange/roll_call.h"

namespace firstk {

/// Takes a frozen worker out of the running round. The sooner that happens, the more of its chunks'
/// results can leave while its helpers still compute: see EarlyAddends. It lives for one round.
class RoundWatch final : public Driver {
 public:
  /// `reserve` names those of the sidelined workers that the round can do without.
  RoundWatch(Master& master, const RoundRequest::Routing& routing,
             std::function<std::set<WorkerId>()> reserve, Time now);
  RoundWatch(const RoundWatch&) = delete;
  RoundWatch& operator=(const RoundWatch&) = delete;
  ~RoundWatch() override { master_.detach(*this); }

  void on_message(WorkerId /*from*/, Message& /*message*/, Time /*now*/) override {}
  void on_lost(WorkerId worker, Time /*now*/) override { roll_.forget(worker); }
  Time on_time(Time now) override;

 private:
  Master& master_;
  std::function<std::set<WorkerId>()> reserve_;
  RollCall roll_;
};

}  // namespace firstk
