#include "master/schemes/round_plan.h"

#include <algorithm>

#include "lib/base/median.h"

namespace firstk {
namespace {

/// Each worker's seconds per stored value in the last round. Empty where they were much alike.
std::vector<double> uneven_rates(const RoundState& state) {
  constexpr double widest_even_ratio = 1.2;
  std::vector<double> rates;
  std::vector<double> known;
  for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
    rates.push_back(state.backlog(worker).rate(0));
    if (state.present(worker) && rates.back() > 0) known.push_back(rates.back());
  }
  if (known.empty() || std::ranges::max(known) < widest_even_ratio * std::ranges::min(known))
    return {};
  std::ranges::replace(rates, 0.0, median_of(known));
  return rates;
}

/// Those of the stripe's units that would finish first, after the work that is `planned`.
std::vector<UnitId> plan_stripe(const RoundState& state, const Stripe& stripe,
                                std::span<const double> rates, std::span<Seconds> planned) {
  const std::vector<Unit>& units = state.placement().units;
  std::vector<std::pair<Seconds, UnitId>> offers;
  for (const UnitId id : stripe.units) {
    const Seconds time = rates[units[id].worker] * static_cast<double>(units[id].entries);
    if (state.queued(id) || state.available(id))
      offers.emplace_back(planned[units[id].worker] + time, id);
  }
  std::ranges::sort(offers);
  std::vector<UnitId> chosen;
  std::vector<bool> has_symbol(stripe.symbols);
  for (const auto& [finish, id] : offers) {
    if (chosen.size() == stripe.threshold() || has_symbol[units[id].symbol]) continue;
    has_symbol[units[id].symbol] = true;
    planned[units[id].worker] = finish;
    chosen.push_back(id);
  }
  return chosen;
}

/// Moves the last units of the worker that would finish last, for as long as that ends the round
/// sooner. Each worker keeps one, which shows when it has recovered.
void plan_help(RoundState& state, std::span<const double> rates, Time now) {
  const Placement& placement = state.placement();
  const auto time_of = [&](UnitId id) {
    return rates[placement.units[id].worker] * static_cast<double>(placement.units[id].entries);
  };
  std::vector<Seconds> finish(rates.size());
  for (UnitId id = 0; id < placement.units.size(); ++id) {
    if (state.queued(id)) finish[placement.units[id].worker] += time_of(id);
  }
  // Less than that is not worth the further vectors.
  if (std::ranges::max(finish) < median_of(finish) + state.cost_of_help()) return;
  std::vector<Seconds> sending(rates.size());
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    const auto last = static_cast<WorkerId>(std::ranges::max_element(finish) - finish.begin());
    if (state.backlog(last).items().size() < 2 || sending[last] > 0) return;
    const UnitId own = state.backlog(last).items().back().unit;
    for (const UnitId copy : placement.stripes[placement.units[own].stripe].units) {
      const WorkerId helper = placement.units[copy].worker;
      if (!state.available(copy) || placement.units[copy].wait > 0) continue;
      const Seconds sent = std::max(sending[helper], time_of(copy)) + state.cost_of_help();
      const Seconds end = std::max(finish[helper] + time_of(copy), sent);
      if (end >= finish[last]) continue;
      state.assign(copy, now);
      state.cancel(own, now);
      finish[last] -= time_of(own);
      finish[helper] = end;
      sending[helper] = sent;
      has_moved = true;
      break;
    }
  }
}

}  // namespace

void plan_by_last_speeds(RoundState& state, Time now) {
  const std::vector<Stripe>& stripes = state.placement().stripes;
  const bool has_parity = !stripes.empty() && stripes.front().panels.size() > 1;
  if (!has_parity && (state.cost_of_help() == 0 || !state.has_steady_rates())) return;
  const std::vector<double> rates = uneven_rates(state);
  if (rates.empty()) return;
  if (!has_parity) return plan_help(state, rates, now);
  std::vector<Seconds> planned(rates.size());
  for (const Stripe& stripe : stripes) {
    const std::vector<UnitId> chosen = plan_stripe(state, stripe, rates, planned);
    for (const UnitId id : stripe.units) {
      const bool is_chosen = std::ranges::count(chosen, id) > 0;
      if (is_chosen && !state.queued(id) && state.has_steady_rates()) state.assign(id, now);
      if (is_chosen || !state.queued(id)) continue;
      state.cancel(id, now);
      if (!state.has_steady_rates()) state.assign(id, now);
    }
  }
}

}  // namespace firstk
