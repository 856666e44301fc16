#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "worker/tasks/paced_work.h"

namespace firstk {

/// A worker's part in one round: it works through a queue of units at the pace that it was given,
/// and batches their results.
class RoundTask {
 public:
  RoundTask(const PanelStore& store, const Start& start, std::unique_ptr<Workload> workload,
            Time now);

  [[nodiscard]] RoundId round() const { return reply_.round; }
  [[nodiscard]] DataId data() const { return data_; }

  /// Where the order begins a new attempt, gives up the present one and returns its last reply.
  std::optional<Reply> follow(const CodedOrder& order, Time now);
  void steer(const Steer& steer, Time now);

  [[nodiscard]] bool can_compute() const;
  /// Does one slice of arithmetic. The next call of `poll` says when it ended.
  void compute(Time now);

  /// Returns a reply when one is due.
  std::optional<Reply> poll(Time now);
  /// When `poll` next has something to do.
  [[nodiscard]] Time next_poll() const;

  /// Whether a unit is under way and not merely held back by injected slowness.
  [[nodiscard]] bool progressing(Time now) const;

  /// Gives up the round, and returns a reply with the flops that none has reported. Lasting work
  /// that is nearly done goes to the successor, if there is one.
  Reply abandon(Time now, RoundTask* successor = nullptr);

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
  [[nodiscard]] Reply take_reply();
  void finish_running();
  void cancel_running(Time now);
  void drop_running(Time now);
  [[nodiscard]] Time reply_due() const;

  const PanelStore& store_;
  DataId data_;
  Pace pace_;
  std::unique_ptr<Workload> workload_;
  std::deque<Queued> queue_;
  /// The part of the worker's own work that a unit is, and how many it has begun: see SlowInterval.
  double unit_part_;
  double begun_ = 0;
  std::optional<Running> running_;
  /// Units start from here rather than from the clock, so that oversleeping does not add up.
  Time last_deadline_;
  Reply reply_;
  bool reply_owed_;
  bool gathering_;
  Time last_reply_;
  Time attempt_start_;
  Time progress_due_ = never;
};

}  // namespace firstk
