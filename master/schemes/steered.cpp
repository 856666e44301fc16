#include "master/schemes/steered.h"

#include <algorithm>
#include <optional>

#include "master/schemes/round_plan.h"

// The steered schedule computes redundancy only where a worker falls behind.
//
// A round starts with the plain units alone, unless the workers have differed in speed for a while:
// see round_plan.h. Each worker's replies give its speed, and so a
// predicted finish for every queued unit. A worker that is about to run out of work is a helper.
// For each of its spare units, the schedule finds the queued unit that it could stand in for: the
// last one that the stripe waits for. It picks the latest of those, provided that the helper would
// finish sooner.
//
// Invariant: a unit is cancelled only together with the assignment of one that replaces it, so no
// stripe ever falls short. The longer a worker is silent, the later it is expected to finish, so a
// frozen worker's units are all taken over without any timeout.
//
// docs/schemes.md credits the published ideas that this builds on.

namespace firstk {
namespace {

// Wider stripes store less, but cost more to decode and amplify rounding errors more.
constexpr std::size_t widest_stripe = 16;
constexpr Seconds shortest_tick = 0.001;
// One unit runs, and one more hides the round trip.
constexpr std::size_t helper_queue = 2;

struct Expected {
  Time finish = 0;
  UnitId unit = 0;
  std::size_t symbol = 0;
};

struct Move {
  UnitId unit = 0;
  Expected displaced;
};

class SteeredSchedule final : public Schedule {
 public:
  void prepare(RoundState& state, Time now) override {
    // A lost worker's kept results are wanted again.
    open_.clear();
    if (!std::exchange(has_planned_, true)) plan_by_last_speeds(state, now);
  }

  void on_reply(const RoundState& /*state*/, WorkerId from, Time /*now*/) override {
    candidates_.push_back(from);
  }

  Time steer(RoundState& state, Time now) override {
    if (now < state.start() + hold_off) return state.start() + hold_off;
    if (now >= next_tick_) {
      candidates_.clear();
      for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
        candidates_.push_back(worker);
      }
      // Predictions change little within a small part of the time that has passed.
      next_tick_ = now + std::max(shortest_tick, (now - state.start()) / 200);
    }
    serve_helpers(state, now);
    return next_tick_;
  }

 private:
  static bool is_helper(const RoundState& state, WorkerId worker) {
    return state.present(worker) && state.backlog(worker).awake() &&
           state.backlog(worker).items().size() < helper_queue &&
           !state.placement().held[worker].empty();
  }

  // The helper that would finish a further unit first chooses first.
  void serve_helpers(RoundState& state, Time now) {
    std::vector<std::pair<Time, WorkerId>> heap;
    const auto offer = [&](WorkerId worker) {
      if (!is_helper(state, worker)) return;
      heap.emplace_back(state.finish_if_given(worker, state.placement().held[worker][0], now),
                        worker);
      std::push_heap(heap.begin(), heap.end(), std::greater<>());
    };
    for (const WorkerId worker : candidates_) offer(worker);
    candidates_.clear();
    while (!heap.empty()) {
      std::pop_heap(heap.begin(), heap.end(), std::greater<>());
      const WorkerId helper = heap.back().second;
      heap.pop_back();
      if (!is_helper(state, helper)) continue;
      const std::optional<Move> move = best_move(state, helper, now);
      if (!move) continue;
      state.assign(move->unit, now);
      // Work is moved rather than doubled. A running unit may yet come first, so it stays.
      const WorkerId relieved = state.placement().units[move->displaced.unit].worker;
      if (!state.backlog(relieved).is_running(move->displaced.unit)) {
        state.cancel(move->displaced.unit, now);
      }
      offer(helper);
    }
  }

  std::optional<Move> best_move(const RoundState& state, WorkerId helper, Time now) {
    std::optional<Move> best;
    for (const UnitId unit : open_units(state, helper)) {
      if (!state.available(unit)) continue;
      const std::optional<Expected> displaced = displaced_by(state, unit, now);
      if (!displaced || (best && displaced->finish <= best->displaced.finish)) continue;
      if (state.finish_if_given(helper, unit, now) < displaced->finish) best = {unit, *displaced};
    }
    return best;
  }

  // The helper's units whose results are still wanted. The list is kept between calls and only
  // pruned, because an idle helper is looked at on every tick, when few units are left.
  std::span<const UnitId> open_units(const RoundState& state, WorkerId helper) {
    const Placement& placement = state.placement();
    open_.resize(placement.workers());
    Open& open = open_[helper];
    const auto added = std::span(placement.held[helper]).subspan(open.seen);
    open.units.insert(open.units.end(), added.begin(), added.end());
    open.seen += added.size();
    std::erase_if(open.units, [&](UnitId unit) {
      return !state.wanted(placement.units[unit].stripe, placement.units[unit].symbol);
    });
    return open.units;
  }

  // The queued unit that `unit` could stand in for: the last one that its stripe waits for.
  std::optional<Expected> displaced_by(const RoundState& state, UnitId unit, Time now) {
    const Placement& placement = state.placement();
    const Unit& offered = placement.units[unit];
    expected_.clear();
    for (const UnitId other : placement.stripes[offered.stripe].units) {
      const std::size_t symbol = placement.units[other].symbol;
      if (!state.queued(other) || !state.wanted(offered.stripe, symbol)) continue;
      const Expected next{state.finish_of(other, now), other, symbol};
      const auto copy = std::find_if(expected_.begin(), expected_.end(),
                                     [&](const Expected& seen) { return seen.symbol == symbol; });
      if (copy == expected_.end()) {
        expected_.push_back(next);
      } else if (next.finish < copy->finish) {
        *copy = next;
      }
    }
    std::sort(expected_.begin(), expected_.end(),
              [](const Expected& a, const Expected& b) { return a.finish < b.finish; });
    const std::size_t lacking = state.lacking(offered.stripe);
    if (expected_.size() < lacking) return std::nullopt;
    // A copy can stand in only for its own symbol.
    for (std::size_t index = 0; index < lacking; ++index) {
      if (expected_[index].symbol == offered.symbol) return expected_[index];
    }
    return expected_[lacking - 1];
  }

  struct Open {
    std::vector<UnitId> units;
    std::size_t seen = 0;
  };

  bool has_planned_ = false;
  std::vector<Open> open_;
  std::vector<WorkerId> candidates_;
  Time next_tick_ = 0;
  std::vector<Expected> expected_;
};

}  // namespace

Placement place_steered(const PlacementRequest& request) {
  if (!request.may_mix || request.tolerate == 0) return scattered_copies(request);
  return scattered_stripes(request, std::min(widest_stripe, request.workers - request.tolerate));
}

std::unique_ptr<Schedule> steered_schedule(std::size_t /*tolerate*/) {
  return std::make_unique<SteeredSchedule>();
}

}  // namespace firstk
