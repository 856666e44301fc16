#include "master/drivers/round/progress_poll.h"

#include <algorithm>
#include <cstdint>

namespace firstk {
namespace {

// A worker that has work left is rightly later than the rest if it helps another. It then has a
// spare unit queued, or has already replied for one.
bool has_busy_helper(const RoundState& state) {
  const auto is_spare = [&](const Backlog::Item& item) {
    return state.placement().units[item.unit].spare;
  };
  for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
    const Backlog& backlog = state.backlog(worker);
    if (!backlog.empty() && (backlog.awake() || std::ranges::any_of(backlog.items(), is_spare)))
      return true;
  }
  return false;
}

class ProgressPoll final : public Schedule {
 public:
  explicit ProgressPoll(std::unique_ptr<Schedule> schedule) : schedule_(std::move(schedule)) {}

  void prepare(RoundState& state, Time now) override { schedule_->prepare(state, now); }

  void on_reply(const RoundState& state, WorkerId from, Time now) override {
    if (due_ == never && state.present(from) && state.backlog(from).empty())
      due_ = now + std::max(patience(state, now),
                            state.cost_of_help() / (has_busy_helper(state) ? 1 : 2));
    schedule_->on_reply(state, from, now);
  }

  Time steer(RoundState& state, Time now) override {
    if (phase_ == Phase::before && now >= due_) {
      called_at_ = now;
      for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
        if (!is_unheard(state, worker)) continue;
        state.ask_for_results(worker);
        called_.push_back(worker);
      }
      due_ = now + patience(state, now);
      phase_ = Phase::called;
    }
    while (!called_.empty() && !is_unheard(state, called_.back())) called_.pop_back();
    if (phase_ == Phase::called && (now >= due_ || called_.empty())) phase_ = Phase::over;
    return phase_ == Phase::over ? schedule_->steer(state, now) : due_;
  }

 private:
  enum class Phase : std::uint8_t { before, called, over };

  // Long enough for a calm cluster to finish unasked, and too short to matter to the round.
  static Seconds patience(const RoundState& state, Time now) {
    return std::max(hold_off, (now - state.start()) / 50);
  }

  [[nodiscard]] bool is_unheard(const RoundState& state, WorkerId worker) const {
    const Backlog& backlog = state.backlog(worker);
    return !backlog.empty() && (!backlog.awake() || backlog.silent_since() <= called_at_);
  }

  std::unique_ptr<Schedule> schedule_;
  Phase phase_ = Phase::before;
  Time due_ = never;
  Time called_at_ = never;
  std::vector<WorkerId> called_;
};

}  // namespace

std::unique_ptr<Schedule> after_progress_poll(std::unique_ptr<Schedule> schedule) {
  return std::make_unique<ProgressPoll>(std::move(schedule));
}

}  // namespace firstk
