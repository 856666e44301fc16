#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "lib/matrix/computation.h"
#include "lib/wire/messages.h"
#include "worker/share_store.h"

namespace firstk {

/// A worker's part in one round: it works through a queue of units at the pace that it was given,
/// and batches their results.
class Executor {
 public:
  Executor(const ShareStore& store, Start start, Time now);

  [[nodiscard]] RoundId round() const { return start_.round; }
  [[nodiscard]] DataId data() const { return start_.data; }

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

  /// Gives up the round, and returns the flops that no reply has reported.
  double abandon(Time now);

 private:
  struct Queued {
    UnitId unit = 0;
    Time arrival = 0;
  };

  struct Running {
    UnitId unit = 0;
    std::unique_ptr<Computation> computation;
    double flops = 0;
    Time start = 0;
    double fraction = 0;
    Seconds computing = 0;
  };

  [[nodiscard]] std::deque<Queued>::const_iterator first_ready() const;
  [[nodiscard]] Running begin_unit();
  [[nodiscard]] Seconds unslowed_time(const Running& running) const;
  [[nodiscard]] Time deadline(const Running& running) const;
  void drop_running(Time now);

  const ShareStore& store_;
  Start start_;
  std::deque<Queued> queue_;
  std::optional<Running> running_;
  Time slice_start_ = never;
  /// Units start from here rather than from the clock, so that oversleeping does not add up.
  Time last_deadline_;
  Reply reply_;
  bool reply_owed_;
  Time last_reply_;
};

}  // namespace firstk
