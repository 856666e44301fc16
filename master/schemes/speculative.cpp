#include "master/schemes/speculative.h"

#include <algorithm>
#include <map>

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

  void on_reply(const Board& board, WorkerId from, Time now) override {
    if (!board.backlog(from).empty()) return;
    Task& task = tasks_[from];
    if (task.running && task.patience == 1) {
      const Seconds duration = now - board.backlog(from).busy_since();
      durations_.insert(std::lower_bound(durations_.begin(), durations_.end(), duration), duration);
    }
    task = {};
  }

  Time steer(Board& board, Time now) override {
    const std::size_t workers = board.placement().workers();
    std::vector<WorkerId> idle;
    std::vector<WorkerId> busy;
    for (WorkerId worker = 0; worker < workers; ++worker) {
      const Backlog& backlog = board.backlog(worker);
      if (!backlog.empty()) busy.push_back(worker);
      if (backlog.empty() && backlog.awake()) idle.push_back(worker);
      tasks_[worker].running = !backlog.empty();
    }
    quorum_ = quorum_ || idle.size() >= std::min(workers * 3 / 4, workers - tolerate_);
    if (!quorum_) return never;

    const Seconds median =
        durations_.empty() ? assumed_duration : durations_[durations_.size() / 2];
    Time wake = never;
    for (const WorkerId worker : busy) {
      Task& task = tasks_[worker];
      if (task.copied || idle.empty()) continue;
      const Time due = board.backlog(worker).busy_since() + (task.patience * lateness * median);
      if (now < due) {
        wake = std::min(wake, due);
        continue;
      }
      const WorkerId helper = take_helper(board, idle, board.backlog(worker).items()[0].unit);
      for (const auto& item : board.backlog(worker).items())
        board.assign_copy(item.unit, helper, now);
      task.copied = true;
      tasks_[helper] = {true, false, task.patience * patience_with_copies};
      wake = now;
    }
    return wake;
  }

 private:
  struct Task {
    bool running = false;
    bool copied = false;
    double patience = 1;
  };

  // Prefers a worker that still holds the panel from an earlier round.
  static WorkerId take_helper(const Board& board, std::vector<WorkerId>& idle, UnitId unit) {
    const Placement& placement = board.placement();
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
  std::map<WorkerId, Task> tasks_;
  std::vector<Seconds> durations_;  // Sorted.
};

}  // namespace

std::unique_ptr<Schedule> speculative_schedule(std::size_t tolerate) {
  return std::make_unique<SpeculativeSchedule>(tolerate);
}

}  // namespace firstk
