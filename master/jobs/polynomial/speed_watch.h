#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// Each worker's speed and progress, from the flops that its replies report. An attempt is a
/// round, or its part under one code; all workers are told to start it together.
class SpeedWatch {
 public:
  explicit SpeedWatch(std::size_t workers) : workers_(workers) {}

  /// Ends the attempt before it.
  void begin(RoundId round, std::uint64_t attempt, Time now);
  void end(Time now);

  /// Also for the replies that come after their attempt has ended.
  void hear(WorkerId worker, const Reply& reply, Time now);

  /// Flops a second in the latest attempt that it has reported on. 0 where there is none.
  [[nodiscard]] double speed(WorkerId worker) const { return workers_[worker].speed; }
  /// In the present attempt.
  [[nodiscard]] double flops_done(WorkerId worker) const { return attempts_.back().flops[worker]; }
  [[nodiscard]] bool answered(WorkerId worker) const { return workers_[worker].answered; }
  [[nodiscard]] Time last_report(WorkerId worker) const { return workers_[worker].reported; }
  /// How far its next report is overdue. The time between rounds does not count.
  [[nodiscard]] Seconds lateness(WorkerId worker, Time now) const;

 private:
  struct Attempt {
    RoundId round = 0;
    std::uint64_t number = 0;
    Time start = 0;
    Time end = never;
    std::vector<double> flops;
    std::vector<Time> first_report;
  };

  struct Watched {
    double speed = 0;
    bool answered = false;
    /// At least the start of the present attempt.
    Time reported = 0;
    /// Its silence in earlier attempts, if it has said nothing since.
    Seconds earlier_silence = 0;
  };

  std::deque<Attempt> attempts_;
  std::vector<Watched> workers_;
};

}  // namespace firstk
