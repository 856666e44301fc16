#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "worker/tasks/worker_task.h"

namespace firstk {

/// A worker's part in one round: it works through a queue of units at the pace that it was given,
/// and batches their results.
class RoundTask final : public WorkerTask {
 public:
  RoundTask(const TaskHost& host, const Start& start, Time now);

  bool follow(Message& order, Time now) override;
  Time on_time(Time now) override;
  /// If later rounds need the running work too, and it is over half done, the successor finishes
  /// it.
  void end(Time now, WorkerTask* successor) override;

  [[nodiscard]] bool can_compute() const override;
  std::shared_ptr<PacedWork> next_work() override;
  [[nodiscard]] bool progressing(Time now) const override;

 private:
  struct Queued {
    UnitId unit = 0;
    Time arrival = 0;
  };

  struct Running : PacedWork {
    Queued queued;
    std::shared_ptr<PanelStore::Held> held;
    /// False once it has been cancelled, yet runs on.
    bool wanted = true;
    /// The fraction whose flops have been counted.
    double counted = 0;
  };

  [[nodiscard]] std::deque<Queued>::const_iterator first_ready() const;
  [[nodiscard]] Running begin_unit();
  void count_flops(double fraction);
  void take(const WorkOrder& order, Time now);
  /// Gives up all work, and reports the flops that no reply has reported.
  void abandon(Time now, RoundTask* successor = nullptr);
  void send_reply(Time now);
  void finish_running();
  void cancel_running(Time now);
  void drop_running(Time now);
  [[nodiscard]] bool is_idle() const { return !running_ && queue_.empty(); }
  [[nodiscard]] Time reply_due() const;

  TaskHost host_;
  Pace pace_;
  std::unique_ptr<Workload> workload_;
  std::deque<Queued> queue_;
  /// An injected slowdown covers a part of the round. These two place each unit within the round:
  /// one over the number of units in the Start, and the number of units begun so far.
  double unit_part_;
  double begun_ = 0;
  std::shared_ptr<Running> running_;
  /// When the last unit was due to end. The next one is timed from there rather than from the
  /// clock, so that a paced worker that wakes late does not fall further behind with each unit.
  Time last_deadline_;
  Time end_of_delay_;
  Reply reply_;
  bool reply_owed_;
  bool keeps_results_;
  /// Whether results are held back to leave as one sum. The first plain Steer ends that.
  bool gathering_;
  /// See Start and Steer.
  std::vector<UnitId> ungathered_;
  std::vector<Result> ungathered_results_;
  bool has_ungathered_result_ = false;
  Time last_reply_;
  Time attempt_start_;
  Time progress_due_ = never;
};

}  // namespace firstk
