#include "master/round/round.h"

#include <algorithm>

#include "lib/wire/wire_error.h"
#include "master/round/rescue.h"

namespace firstk {

Round::Round(Board board, std::unique_ptr<Schedule> schedule, Decoder& decoder)
    : board_(std::move(board)),
      schedule_(std::move(schedule)),
      decoder_(decoder),
      stripes_left_(board_.placement().stripes.size()) {}

void Round::start(Time now) {
  const std::vector<Unit>& units = board_.placement().units;
  bool short_handed = false;
  for (UnitId unit = 0; unit < units.size(); ++unit) {
    if (units[unit].spare) continue;
    if (board_.present(units[unit].worker)) {
      board_.assign(unit, now);
    } else {
      short_handed = true;
    }
  }
  if (short_handed) cover_all(now);
}

void Round::on_reply(WorkerId from, std::vector<Result> results, Time now) {
  const std::vector<Unit>& units = board_.placement().units;
  for (const Result& result : results) {
    if (result.unit >= units.size() || units[result.unit].worker != from ||
        !decoder_.fits(units[result.unit], result.block)) {
      throw WireError("it sent a result that it was not asked for");
    }
  }
  board_.hear(from, now);
  std::vector<std::size_t> full;
  for (Result& result : results) {
    if (!board_.answer(result.unit)) continue;
    const Unit& unit = units[result.unit];
    decoder_.accept(unit, std::move(result.block));
    if (board_.lacking(unit.stripe) == 0) full.push_back(unit.stripe);
  }
  for (const std::size_t stripe : full) try_to_decode(stripe, now);
  if (schedule_) schedule_->on_reply(board_, from, now);
}

void Round::on_lost(WorkerId worker, Time now) {
  board_.remove(worker, now);
  cover_all(now);
}

void Round::on_joined(WorkerId worker, Time now) {
  board_.admit(worker);
  cover_all(now);
}

Time Round::on_time(Time now) {
  if (decoded()) return never;
  Time wake = schedule_ ? schedule_->steer(board_, now) : never;
  for (auto& [stripe, deadline] : refused_) {
    if (now >= deadline) {
      ask_for_plain_panel(board_, stripe, now);
      deadline = end_of_patience(now);
    }
    wake = std::min(wake, deadline);
  }
  return wake;
}

double Round::fraction_decoded() const {
  double needed = 0;
  double lacking = 0;
  for (std::size_t stripe = 0; stripe < board_.placement().stripes.size(); ++stripe) {
    needed += static_cast<double>(board_.placement().stripes[stripe].panels.size());
    lacking += static_cast<double>(board_.lacking(stripe));
  }
  return decoded() ? 1 : 1 - (lacking / needed);
}

void Round::try_to_decode(std::size_t stripe, Time now) {
  if (!decoder_.decode(stripe)) {
    board_.require_one_more(stripe);
    cover(board_, stripe, now);
    refused_.try_emplace(stripe, end_of_patience(now));
    return;
  }
  --stripes_left_;
  refused_.erase(stripe);
  for (const UnitId unit : board_.placement().stripes[stripe].units) {
    if (board_.queued(unit)) board_.cancel(unit, now);
  }
}

void Round::cover_all(Time now) {
  for (std::size_t stripe = 0; stripe < board_.placement().stripes.size(); ++stripe) {
    cover(board_, stripe, now);
  }
}

Time Round::end_of_patience(Time now) const {
  return now + std::max(0.002, (now - board_.start()) / 2);
}

}  // namespace firstk
