#include "master/drivers/round/backlog.h"

#include <algorithm>

namespace firstk {

void Backlog::append(Item item, Time now) {
  if (empty()) silent_since_ = busy_since_ = now;
  items_.push_back(item);
}

void Backlog::cancel(UnitId unit, Time now) {
  if (items_.size() == 1 && is_running(unit)) {
    // It was given all this time for one unit, and did not answer.
    earlier_rate_ = std::max(earlier_rate_, (now - silent_since_) / items_[0].work);
    awake_ = false;
  }
  std::erase_if(items_, [&](const Item& item) { return item.unit == unit; });
}

void Backlog::bring_forward(const std::vector<UnitId>& units) {
  if (empty()) return;
  std::stable_partition(items_.begin() + 1, items_.end(),
                        [&](const Item& item) { return std::ranges::count(units, item.unit) > 0; });
}

void Backlog::hear(Time now) {
  if (!empty()) busy_ += now - silent_since_;
  silent_since_ = now;
  awake_ = true;
}

void Backlog::answer(UnitId unit, double work) {
  if (std::erase_if(items_, [&](const Item& item) { return item.unit == unit; }) > 0) {
    answered_ += work;
  }
}

double Backlog::rate(double typical) const {
  if (answered_ > 0) return busy_ / answered_;
  // An old, bad rate must not keep work from a worker that is back.
  return earlier_rate_ > 0 && !awake_ ? earlier_rate_ : typical;
}

double Backlog::rate_to_remember() const {
  return answered_ > 0 ? busy_ / answered_ : earlier_rate_;
}

Time Backlog::finish_of(UnitId unit, Time now, double typical) const {
  double later_work = 0;
  for (std::size_t index = 0; items_[index].unit != unit; ++index) {
    later_work += items_[index + 1].work;
  }
  return finish_after(later_work, now, typical);
}

Time Backlog::finish_with(double work, Time now, double typical) const {
  if (empty()) return now + (work * rate(typical));
  for (std::size_t index = 1; index < items_.size(); ++index) work += items_[index].work;
  return finish_after(work, now, typical);
}

// A worker whose running unit is t seconds late is expected to need t more for it, and to be as
// slow with its other units. So the longer a worker is silent, the later the master expects it to
// finish, until any helper would be quicker.
Time Backlog::finish_after(double later_work, Time now, double typical) const {
  const double usual_rate = rate(typical);
  const Seconds expected = usual_rate * items_[0].work;
  const Seconds silence = now - silent_since_;
  const Seconds late = silence - std::max(expected, reply_window);
  if (late <= 0) return std::max(now, silent_since_ + expected + (later_work * usual_rate));
  return now + late + (later_work * (expected + late) / items_[0].work);
}

}  // namespace firstk
