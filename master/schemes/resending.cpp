#include "master/schemes/resending.h"

#include <algorithm>

namespace firstk {
namespace {

class ResendingSchedule final : public Schedule {
 public:
  explicit ResendingSchedule(std::unique_ptr<Schedule> schedule) : schedule_(std::move(schedule)) {}

  void on_reply(const RoundState& state, WorkerId from, Time now) override {
    const Backlog& backlog = state.backlog(from);
    if (patience_ == never && backlog.empty() && backlog.busy_since() == state.start()) {
      patience_ = patience_before_resending(now - state.start());
      next_look_ = now + patience_;
    }
    schedule_->on_reply(state, from, now);
  }

  Time steer(RoundState& state, Time now) override {
    if (now >= next_look_) {
      resend(state, now);
      next_look_ = now + patience_;
    }
    return std::min(next_look_, schedule_->steer(state, now));
  }

 private:
  // A panel is sent again only once, and never while it is still on its way. More copies would
  // only crowd a slow link.
  static bool needs_copy(const RoundState& state, UnitId id) {
    const Placement& placement = state.placement();
    const Unit& unit = placement.units[id];
    const auto stands_in = [&](UnitId other) {
      return other != id && state.queued(other) && placement.units[other].symbol == unit.symbol;
    };
    return !unit.spare && !unit.incoming &&
           std::ranges::none_of(placement.stripes[unit.stripe].units, stands_in);
  }

  void resend(RoundState& state, Time now) const {
    std::vector<WorkerId> idle;
    std::vector<UnitId> late;
    for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
      const Backlog& backlog = state.backlog(worker);
      if (state.present(worker) && backlog.empty() && backlog.awake()) idle.push_back(worker);
      if (now < backlog.silent_since() + patience_) continue;
      for (const Backlog::Item& item : backlog.items()) {
        if (needs_copy(state, item.unit)) late.push_back(item.unit);
      }
    }
    for (std::size_t i = 0; i < late.size() && !idle.empty(); ++i) {
      state.assign_copy(late[i], idle[i % idle.size()], now);
    }
  }

  std::unique_ptr<Schedule> schedule_;
  Seconds patience_ = never;
  Time next_look_ = never;
};

}  // namespace

// To send data again costs much, so a worker that is merely slow is waited for.
Seconds patience_before_resending(Seconds quickest) { return std::max(0.5, 4 * quickest); }

std::unique_ptr<Schedule> with_resending(std::unique_ptr<Schedule> schedule) {
  return std::make_unique<ResendingSchedule>(std::move(schedule));
}

}  // namespace firstk
