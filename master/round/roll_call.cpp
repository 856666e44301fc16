#include "master/round/roll_call.h"

#include <algorithm>
#include <cstdint>

namespace firstk {
namespace {

class RollCall final : public Schedule {
 public:
  explicit RollCall(std::unique_ptr<Schedule> schedule) : schedule_(std::move(schedule)) {}

  void on_reply(const Board& board, WorkerId from, Time now) override {
    if (due_ == never) due_ = now + patience(board, now);
    schedule_->on_reply(board, from, now);
  }

  Time steer(Board& board, Time now) override {
    if (phase_ == Phase::before && now >= due_) {
      for (WorkerId worker = 0; worker < board.placement().workers(); ++worker) {
        if (!is_unheard(board, worker)) continue;
        board.ask_for_results(worker);
        called_.push_back(worker);
      }
      due_ = now + patience(board, now);
      phase_ = Phase::called;
    }
    while (!called_.empty() && !is_unheard(board, called_.back())) called_.pop_back();
    if (phase_ == Phase::called && (now >= due_ || called_.empty())) phase_ = Phase::over;
    return phase_ == Phase::over ? schedule_->steer(board, now) : due_;
  }

 private:
  enum class Phase : std::uint8_t { before, called, over };

  // Long enough for a calm cluster to finish unasked, and too short to matter to the round.
  static Seconds patience(const Board& board, Time now) {
    return std::max(hold_off, (now - board.start()) / 50);
  }

  static bool is_unheard(const Board& board, WorkerId worker) {
    return !board.backlog(worker).empty() && !board.backlog(worker).awake();
  }

  std::unique_ptr<Schedule> schedule_;
  Phase phase_ = Phase::before;
  Time due_ = never;
  std::vector<WorkerId> called_;
};

}  // namespace

std::unique_ptr<Schedule> after_roll_call(std::unique_ptr<Schedule> schedule) {
  return std::make_unique<RollCall>(std::move(schedule));
}

}  // namespace firstk
