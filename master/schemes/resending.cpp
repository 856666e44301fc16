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
      // To send data again costs much, so a worker that is merely slow is waited for.
      patience_ = std::max(0.5, 4 * (now - state.start()));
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
  void resend(RoundState& state, Time now) const {
    std::vector<WorkerId> idle;
    std::vector<UnitId> late;
    for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
      const Backlog& backlog = state.backlog(worker);
      if (state.present(worker) && backlog.empty() && backlog.awake()) idle.push_back(worker);
      if (now < backlog.silent_since() + patience_) continue;
      for (const Backlog::Item& item : backlog.items()) late.push_back(item.unit);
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

std::unique_ptr<Schedule> with_resending(std::unique_ptr<Schedule> schedule) {
  return std::make_unique<ResendingSchedule>(std::move(schedule));
}

}  // namespace firstk
