#include "master/schemes/speculative.h"

#include <algorithm>
#include <set>

namespace firstk {
namespace {

constexpr double lateness = 1.5;
// Stands in for the median where every worker with a task is frozen.
constexpr Seconds assumed_duration = 0.1;
// A copy also has to be sent, so it gets longer before it is copied in turn.
constexpr double patience_with_copies = 2;

class SpeculativeSchedule final : public Schedule {
 public:
  explicit SpeculativeSchedule(std::size_t tolerate) : tolerate_(tolerate) {}

  void on_reply(const RoundState& state, WorkerId from, Time now) override {
    const Backlog& backlog = state.backlog(from);
    if (backlog.empty() && backlog.busy_since() == state.start() && finished_.insert(from).second) {
      durations_.push_back(now - state.start());
    }
  }

  Time steer(RoundState& state, Time now) override {
    const std::size_t workers = state.placement().workers();
    std::vector<WorkerId> idle;
    for (WorkerId worker = 0; worker < workers; ++worker) {
      if (state.backlog(worker).empty() && state.backlog(worker).awake()) idle.push_back(worker);
    }
    quorum_ = quorum_ || idle.size() >= std::min(workers * 3 / 4, workers - tolerate_);

    Time wake = never;
    for (WorkerId worker = 0; quorum_ && worker < workers && !idle.empty(); ++worker) {
      std::vector<UnitId> late;
      for (const Backlog::Item& item : state.backlog(worker).items()) {
        const Time due = copy_due(state, item.unit);
        if (now >= due) late.push_back(item.unit);
        wake = std::min(wake, due);
      }
      if (late.empty()) continue;
      const WorkerId helper = take_helper(state, idle, late.front());
      for (const UnitId unit : late) state.assign_copy(unit, helper, now);
    }
    return wake;
  }

 private:
  // Counts from the start of the panel's latest copy.
  [[nodiscard]] Time copy_due(const RoundState& state, UnitId unit) const {
    const Placement& placement = state.placement();
    Seconds allowed =
        lateness * (durations_.empty() ? assumed_duration : durations_[durations_.size() / 2]);
    Time latest_start = state.start();
    for (const UnitId copy : placement.stripes[placement.units[unit].stripe].units) {
      if (!state.queued(copy)) continue;
      latest_start =
          std::max(latest_start, state.backlog(placement.units[copy].worker).busy_since());
      if (copy != unit) allowed *= patience_with_copies;
    }
    return latest_start + allowed;
  }

  // Prefers a worker that still holds the panel from an earlier round.
  static WorkerId take_helper(const RoundState& state, std::vector<WorkerId>& idle, UnitId unit) {
    const Placement& placement = state.placement();
    const std::vector<UnitId>& copies = placement.stripes[placement.units[unit].stripe].units;
    auto chosen = std::find_first_of(
        idle.begin(), idle.end(), copies.begin(), copies.end(),
        [&](WorkerId worker, UnitId copy) { return placement.units[copy].worker == worker; });
    if (chosen == idle.end()) {
      chosen = std::min_element(idle.begin(), idle.end(), [&](WorkerId a, WorkerId b) {
        return placement.held[a].size() < placement.held[b].size();
      });
    }
    const WorkerId helper = *chosen;
    idle.erase(chosen);
    return helper;
  }

  std::size_t tolerate_;
  bool quorum_ = false;
  std::set<WorkerId> finished_;
  std::vector<Seconds> durations_;  // Of the first tasks, so in ascending order.
};

}  // namespace

std::unique_ptr<Schedule> speculative_schedule(std::size_t tolerate) {
  return std::make_unique<SpeculativeSchedule>(tolerate);
}

}  // namespace firstk
