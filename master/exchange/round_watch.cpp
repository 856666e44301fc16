#include "master/exchange/round_watch.h"

namespace firstk {
namespace {

// A worker that begins a long computation may be deaf for 0.1 s: see lib/base/stand_in.h.
constexpr Seconds least_patience = 0.12;

}  // namespace

RoundWatch::RoundWatch(Master& master, const RoundRequest::Routing& routing,
                       std::function<std::set<WorkerId>()> reserve, Time now)
    : master_(master), reserve_(std::move(reserve)) {
  const Seconds share =
      master.router().time_of_computing() / static_cast<double>(routing.keepers.size());
  roll_ = {
      master, routing.keepers, routing.cost_of_help, routing.cost_of_help + share, least_patience,
      now};
  master_.attach(*this);
}

Time RoundWatch::on_time(Time now) {
  for (const WorkerId worker : roll_.call(now)) {
    roll_.forget(worker);
    master_.router().blame(worker, roll_.patience(), now);
    if (reserve_().contains(worker)) master_.rounds().leave_out(worker, now);
  }
  return roll_.next_call();
}

}  // namespace firstk
