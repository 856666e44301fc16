#pragma once

#include <cstddef>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// The units that one worker has yet to answer in a round, and when to expect them. All that it
/// knows of the worker's speed comes from the times of replies.
class Backlog {
 public:
  struct Item {
    UnitId unit = 0;
    double work = 0;
  };

  /// `earlier_rate` is the worker's seconds per stored value in an earlier round, or 0 if unknown.
  /// It serves for predictions until the worker replies.
  explicit Backlog(double earlier_rate) : earlier_rate_(earlier_rate) {}

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] bool is_running(UnitId unit) const { return !empty() && items_[0].unit == unit; }

  /// Whether it has shown that it is not frozen. A reply makes that true. It is false again once
  /// the worker's last unit is cancelled unanswered.
  [[nodiscard]] bool awake() const { return awake_; }
  /// The last reply, or else when the worker last got work while it had none.
  [[nodiscard]] Time silent_since() const { return silent_since_; }
  [[nodiscard]] Time busy_since() const { return busy_since_; }

  void append(Item item, Time now);
  void cancel(UnitId unit, Time now);
  /// These come right after the running one.
  void bring_forward(const std::vector<UnitId>& units);

  /// Call once for each reply, and then `answer` for each of its results.
  void hear(Time now);
  void answer(UnitId unit, double work);

  /// Seconds per stored value. `typical` stands in where nothing is known.
  [[nodiscard]] double rate(double typical) const;
  [[nodiscard]] double rate_to_remember() const;

  [[nodiscard]] Time finish_of(UnitId unit, Time now, double typical) const;
  /// When it would finish `work` that were appended now.
  [[nodiscard]] Time finish_with(double work, Time now, double typical) const;

 private:
  [[nodiscard]] Time finish_after(double later_work, Time now, double typical) const;

  std::vector<Item> items_;
  double earlier_rate_;
  bool awake_ = false;
  Time silent_since_ = 0;
  Time busy_since_ = 0;
  Seconds busy_ = 0;
  double answered_ = 0;
};

}  // namespace firstk
