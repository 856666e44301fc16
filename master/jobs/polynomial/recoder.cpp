#include "master/jobs/polynomial/recoder.h"

#include <algorithm>
#include "codes/polynomial/split.h"
#include "lib/wire/packing.h"

namespace firstk {

class Recoder::RoundSchedule final : public Schedule {
 public:
  RoundSchedule(Recoder& recoder, OnChange on_change)
      : recoder_(recoder), on_change_(std::move(on_change)) {}

  void prepare(RoundState& state, Time now) override {
    const std::vector<bool> present = present_on(state);
    auto usable = static_cast<std::size_t>(std::count(present.begin(), present.end(), true));
    // The reply of a worker that has gone since still counts.
    for (WorkerId worker = 0; started_ && worker < present.size(); ++worker) {
      if (!present[worker] && recoder_.watch_.answered(worker)) ++usable;
    }
    Split split = recoder_.code_.split();
    if (!started_) split = recoder_.wanted_.value_or(split);
    if (threshold_of(split) > static_cast<double>(usable)) {
      split = recoder_.chooser_.fallback(std::count(present.begin(), present.end(), true));
    }
    if (!started_ || split != recoder_.code_.split()) begin_attempt(state, split, now);
  }

  void on_reply(const RoundState& /*state*/, WorkerId /*from*/, Time /*now*/) override {}

  Time steer(RoundState& state, Time now) override {
    // Every change gives up some work, so noise must not cause one after another.
    constexpr std::uint64_t most_changes = 4;
    if (!recoder_.automatic() || changes_ >= most_changes) return never;
    if (now < next_look_) return next_look_;
    next_look_ = now + std::max(hold_off, (now - state.start()) / 50);
    if (const auto split = recoder_.chooser_.better(recoder_.watch_, present_on(state), now)) {
      ++changes_;
      begin_attempt(state, *split, now);
    }
    return next_look_;
  }

 private:
  static std::vector<bool> present_on(const RoundState& state) {
    std::vector<bool> present(state.placement().planned_workers);
    for (WorkerId worker = 0; worker < present.size(); ++worker)
      present[worker] = state.present(worker);
    return present;
  }

  void begin_attempt(RoundState& state, Split split, Time now) {
    if (std::exchange(started_, true)) recoder_.chooser_.end_attempt(recoder_.watch_);
    const PolynomialCode old = std::exchange(recoder_.code_, recoder_.code_.refined(split));
    state.start_again(0, static_cast<std::size_t>(threshold_of(split)),
                      pack(recoder_.code_.description()), now);
    recoder_.chooser_.begin_attempt(split);
    recoder_.watch_.begin(state.round(), state.attempt(), now);
    // Until the first reports have come, only older speeds are known.
    next_look_ = now + (1.25 * shortest_progress_interval);
    if (split != old.split()) on_change_(old, state, now);
  }

  Recoder& recoder_;
  OnChange on_change_;
  bool started_ = false;
  std::uint64_t changes_ = 0;
  Time next_look_ = 0;
};

Recoder::Recoder(const PolynomialCode& first, std::size_t workers, Shape share)
    : code_(first), wanted_(first.split()), watch_(workers), chooser_(first, workers, share) {}

std::unique_ptr<Schedule> Recoder::schedule(std::size_t operand_columns, std::size_t rounds_after,
                                            OnChange on_change) {
  chooser_.begin_round(operand_columns, rounds_after);
  return std::make_unique<RoundSchedule>(*this, std::move(on_change));
}

void Recoder::end_round(Time now) {
  chooser_.end_attempt(watch_);
  watch_.end(now);
}

}  // namespace firstk
