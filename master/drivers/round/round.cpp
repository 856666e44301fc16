#include "master/drivers/round/round.h"

#include <algorithm>

#include "firstk/error.h"
#include "lib/base/invariant.h"
#include "lib/wire/wire_error.h"
#include "master/drivers/round/help_first.h"
#include "master/drivers/round/rescue.h"

namespace firstk {

Round::Round(RoundState state, std::unique_ptr<Schedule> schedule, Decoder& decoder,
             PartialResultPolicy partial)
    : state_(std::move(state)),
      schedule_(std::move(schedule)),
      decoder_(decoder),
      partial_(partial),
      stripes_left_(state_.placement().stripes.size()) {}

void Round::start(Time now, const std::vector<UnitId>& kept) {
  const std::vector<Unit>& units = state_.placement().units;
  bool short_handed = false;
  // A lenient round may end before a worker reaches its last unit. The order is reversed in every
  // other round, or the rows of that unit would never be used.
  const bool backwards = partial_.lenient && state_.round() % 2 == 1;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const UnitId unit = backwards ? units.size() - 1 - index : index;
    if (units[unit].spare) continue;
    if (state_.available(unit)) {
      state_.assign(unit, now);
    } else {
      short_handed = true;
    }
  }
  for (const UnitId unit : kept) {
    if (state_.available(unit) && !is_covered(state_, units[unit].stripe)) state_.assign(unit, now);
  }
  if (short_handed) {
    cover_all(now);
  } else if (schedule_) {
    schedule_->prepare(state_, now);
  }
  if (schedule_ && state_.cost_of_help() > 0) put_longest_runs_last(state_, now);
}

void Round::on_reply(WorkerId from, std::vector<Result> results, Time now) {
  for (const Result& result : results) {
    if (!is_owed(from, result)) throw WireError("it sent a result that it was not asked for");
  }
  state_.hear(from, now);
  const std::vector<Unit>& units = state_.placement().units;
  std::vector<std::size_t> full;
  for (Result& result : results) {
    bool wanted = false;
    const auto answer = [&](UnitId unit) {
      const std::size_t stripe = units[unit].stripe;
      // Where a count does not tell what suffices, the rest of the reply may be needed too.
      const bool is_extra = state_.placement().stripes[stripe].surely_enough > 0 &&
                            std::ranges::count(full, stripe) > 0;
      if (is_extra) state_.require(stripe, 1);
      const bool is_new = state_.answer(unit);
      if (is_extra) state_.require(stripe, 0);
      if (!is_new) return;
      wanted = has_result_ = true;
      if (!is_extra && state_.lacking(stripe) == 0) full.push_back(stripe);
    };
    answer(result.unit);
    for (const UnitId unit : result.folded) answer(unit);
    if (!wanted) continue;
    note_where_kept(result);
    const Unit& first = units[result.unit];
    decoder_.accept(first, std::move(result));
  }
  for (const std::size_t stripe : full) try_to_decode(stripe, now);
  if (schedule_) schedule_->on_reply(state_, from, now);
}

void Round::note_where_kept(const Result& result) {
  const auto note = [&](UnitId unit) {
    const std::size_t stripe = state_.placement().units[unit].stripe;
    kept_.erase(stripe);
    if (result.is_kept) kept_[stripe] = unit;
  };
  note(result.unit);
  for (const UnitId unit : result.folded) note(unit);
}

void Round::give_up_kept(WorkerId worker) {
  if (decoded()) return;
  stripes_left_ += std::erase_if(kept_, [&](const auto& each) {
    const bool is_gone = state_.placement().units[each.second].worker == worker;
    if (is_gone) state_.reopen(each.first);
    return is_gone;
  });
}

void Round::on_lost(WorkerId worker, Time now) {
  state_.remove(worker, now);
  cover_all(now);
}

void Round::on_joined(WorkerId worker, Time now) {
  state_.admit(worker);
  // Without a schedule, nothing else would call on it when another worker freezes.
  for (const UnitId unit : state_.placement().held[worker]) {
    if (schedule_ || partial_.lenient) break;
    if (!state_.placement().units[unit].spare && state_.obtainable(unit)) state_.assign(unit, now);
  }
  cover_all(now);
}

Time Round::on_time(Time now) {
  if (failure_) std::rethrow_exception(failure_);
  const Time cut_off = has_result_ ? state_.start() + partial_.deadline : never;
  for (std::size_t stripe = 0; now >= cut_off && stripe < state_.placement().stripes.size();
       ++stripe) {
    do_without(stripe, state_.lacking(stripe), now);
  }
  if (decoded()) return never;
  Time wake = std::min(cut_off, schedule_ ? schedule_->steer(state_, now) : never);
  // This takes a pass over all units, so large rounds are checked only when workers come and go.
  FIRSTK_INVARIANT(state_.placement().units.size() > 64 || !state_.anyone_present() || failure_ ||
                   is_covered(state_));
  forget_earlier_attempts();
  for (auto& [stripe, deadline] : refused_) {
    if (now >= deadline) {
      ask_for_plain_panels(state_, stripe, now);
      deadline = end_of_patience(now);
    }
    wake = std::min(wake, deadline);
  }
  return wake;
}

double Round::fraction_decoded() const {
  double needed = 0;
  double lacking = 0;
  for (std::size_t stripe = 0; stripe < state_.placement().stripes.size(); ++stripe) {
    needed += static_cast<double>(state_.placement().stripes[stripe].threshold());
    lacking += static_cast<double>(state_.lacking(stripe));
  }
  return decoded() ? 1 : std::max(0.0, 1 - (lacking / needed));
}

bool Round::is_owed(WorkerId from, const Result& result) const {
  const std::vector<Unit>& units = state_.placement().units;
  const auto holds = [&](UnitId unit) { return unit < units.size() && units[unit].worker == from; };
  if (!holds(result.unit)) return false;
  std::size_t stripe = units[result.unit].stripe;
  for (const UnitId unit : result.folded) {
    if (!holds(unit) || units[unit].stripe != ++stripe) return false;
  }
  return decoder_.fits(units[result.unit], result);
}

void Round::do_without(std::size_t stripe, std::size_t symbols, Time now) {
  if (symbols == 0) return;
  state_.do_without(stripe, symbols);
  if (state_.lacking(stripe) == 0) try_to_decode(stripe, now);
}

void Round::try_to_decode(std::size_t stripe, Time now) {
  bool accurate = false;
  try {
    accurate = decoder_.decode(stripe);
  } catch (const Error&) {
    failure_ = std::current_exception();
    return;
  }
  if (!accurate) {
    state_.require(stripe, 1);
    cover(state_, stripe, now);
    forget_earlier_attempts();
    if (state_.received(stripe) >= state_.placement().stripes[stripe].surely_enough)
      refused_.try_emplace(stripe, end_of_patience(now));
    return;
  }
  --stripes_left_;
  refused_.erase(stripe);
  for (const UnitId unit : state_.placement().stripes[stripe].units) {
    if (state_.queued(unit)) state_.cancel(unit, now);
  }
}

void Round::cover_all(Time now) {
  if (schedule_ && !decoded()) schedule_->prepare(state_, now);
  if (!state_.anyone_present()) return;
  // A lenient round waits for a panel on its way only where it would otherwise get no result.
  bool must_wait = partial_.lenient && !has_result_;
  for (UnitId unit = 0; must_wait && unit < state_.placement().units.size(); ++unit) {
    must_wait = !state_.queued(unit) && !state_.available(unit);
  }
  for (std::size_t stripe = 0; stripe < state_.placement().stripes.size(); ++stripe) {
    if (partial_.lenient) {
      do_without(stripe, cover_with_held(state_, stripe, must_wait, now), now);
    } else {
      cover(state_, stripe, now);
    }
  }
  FIRSTK_INVARIANT(state_.is_consistent() && is_covered(state_));
}

void Round::forget_earlier_attempts() {
  if (std::exchange(attempt_, state_.attempt()) != state_.attempt()) refused_.clear();
}

Time Round::end_of_patience(Time now) const {
  return now + std::max(0.002, (now - state_.start()) / 2);
}

}  // namespace firstk
