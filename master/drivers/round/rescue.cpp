#include "master/drivers/round/rescue.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace firstk {
namespace {

std::vector<bool> queued_symbols(const RoundState& state, std::size_t stripe) {
  const Placement& placement = state.placement();
  std::vector<bool> symbols(placement.stripes[stripe].symbols);
  for (const UnitId unit : placement.stripes[stripe].units) {
    const std::size_t symbol = placement.units[unit].symbol;
    if (state.queued(unit) && state.wanted(stripe, symbol)) symbols[symbol] = true;
  }
  return symbols;
}

// Each unit that a worker takes over is one more vector on its link.
Seconds time_of_further_vectors(const RoundState& state, WorkerId worker) {
  if (state.cost_of_help() == 0) return 0;
  const auto is_spare = [&](const Backlog::Item& item) {
    return state.placement().units[item.unit].spare;
  };
  return state.cost_of_help() *
         static_cast<double>(std::ranges::count_if(state.backlog(worker).items(), is_spare));
}

std::optional<UnitId> soonest_held(const RoundState& state, std::size_t stripe,
                                   const std::vector<bool>& covered, Time now) {
  std::optional<UnitId> best;
  std::pair<bool, Time> soonest(true, never);
  for (const UnitId unit : state.placement().stripes[stripe].units) {
    const Unit& held = state.placement().units[unit];
    if (!state.obtainable(unit) || covered[held.symbol]) continue;
    const std::pair finish(held.incoming, state.finish_if_given(held.worker, unit, now) +
                                              time_of_further_vectors(state, held.worker));
    if (finish < soonest) std::tie(best, soonest) = std::pair(unit, finish);
  }
  return best;
}

// One exists while the stripe lacks more than is covered, because all plain symbols suffice.
UnitId missing_plain(const RoundState& state, std::size_t stripe,
                     const std::vector<bool>& covered) {
  const std::vector<UnitId>& units = state.placement().stripes[stripe].units;
  return *std::find_if(units.begin(), units.end(), [&](UnitId unit) {
    const Unit& held = state.placement().units[unit];
    return state.placement().is_plain(held) && state.wanted(stripe, held.symbol) &&
           !covered[held.symbol];
  });
}

// Workers that have shown to be awake come first.
std::optional<WorkerId> soonest_worker(const RoundState& state, UnitId unit, Time now) {
  std::optional<WorkerId> best;
  std::pair<bool, Time> best_rank;
  for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
    if (!state.present(worker)) continue;
    const std::pair rank(!state.backlog(worker).awake(), state.finish_if_given(worker, unit, now));
    if (!best || rank < best_rank) std::tie(best, best_rank) = std::pair(worker, rank);
  }
  return best;
}

}  // namespace

bool is_covered(const RoundState& state, std::size_t stripe) {
  return std::cmp_greater_equal(std::ranges::count(queued_symbols(state, stripe), true),
                                state.lacking(stripe));
}

bool is_covered(const RoundState& state) {
  for (std::size_t stripe = 0; stripe < state.placement().stripes.size(); ++stripe) {
    if (!is_covered(state, stripe)) return false;
  }
  return true;
}

std::size_t cover_with_held(RoundState& state, std::size_t stripe, bool or_incoming, Time now) {
  if (state.lacking(stripe) == 0) return 0;
  std::vector<bool> covered = queued_symbols(state, stripe);
  auto covering = static_cast<std::size_t>(std::count(covered.begin(), covered.end(), true));
  for (; covering < state.lacking(stripe); ++covering) {
    const std::optional<UnitId> unit = soonest_held(state, stripe, covered, now);
    if (!unit || !(or_incoming || state.available(*unit))) return state.lacking(stripe) - covering;
    state.assign(*unit, now);
    covered[state.placement().units[*unit].symbol] = true;
  }
  return 0;
}

void cover(RoundState& state, std::size_t stripe, Time now) {
  for (std::size_t left = cover_with_held(state, stripe, true, now); left > 0; --left) {
    const UnitId unit = missing_plain(state, stripe, queued_symbols(state, stripe));
    const std::optional<WorkerId> worker = soonest_worker(state, unit, now);
    if (!worker) return;
    state.assign_copy(unit, *worker, now);
  }
}

void ask_for_plain_panels(RoundState& state, std::size_t stripe, Time now) {
  const Stripe& whole = state.placement().stripes[stripe];
  std::vector<WorkerId> idle;
  for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
    if (state.present(worker) && state.backlog(worker).awake() && state.backlog(worker).empty())
      idle.push_back(worker);
  }
  std::vector<UnitId> missing;
  std::vector<bool> is_taken(whole.symbols);
  // Peeling may be stuck in many places, and one panel at a time would then take very long.
  const std::size_t most = whole.surely_enough > 0 ? 1 + (whole.panels.size() / 4) : 1;
  for (const UnitId unit : whole.units) {
    const Unit& held = state.placement().units[unit];
    if (missing.size() == most || is_taken[held.symbol]) continue;
    if (!state.placement().is_plain(held) || !state.wanted(stripe, held.symbol)) continue;
    is_taken[held.symbol] = true;
    missing.push_back(unit);
  }
  // The first idle workers are likely to be those that got these panels in an earlier round.
  for (std::size_t index = 0; index < missing.size() && !idle.empty(); ++index)
    state.assign_copy(missing[index], idle[index % idle.size()], now);
}

}  // namespace firstk
