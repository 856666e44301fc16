#include "master/drivers/round/help_first.h"

#include <bit>

namespace firstk {
namespace {

std::size_t before_last_run(const Placement& placement, std::span<const UnitId> units) {
  if (units.empty()) return 0;
  const auto leaf = [&](std::size_t from_end) {
    return placement.units[units[units.size() - 1 - from_end]].stripe;
  };
  std::size_t adjacent = 1;
  while (adjacent < units.size() && leaf(adjacent) + adjacent == leaf(0)) ++adjacent;
  const std::size_t aligned = std::size_t{1} << static_cast<unsigned>(std::countr_one(leaf(0)));
  return units.size() - std::min(std::bit_floor(adjacent), aligned);
}

}  // namespace

void put_longest_runs_last(RoundState& state, Time now) {
  for (WorkerId worker = 0; worker < state.placement().workers(); ++worker) {
    std::vector<UnitId> units;
    for (const Backlog::Item& item : state.backlog(worker).items()) units.push_back(item.unit);
    std::span<const UnitId> longest;
    for (std::span<const UnitId> rest = units; !rest.empty();) {
      const std::size_t before = before_last_run(state.placement(), rest);
      if (rest.size() - before > longest.size()) longest = rest.subspan(before);
      rest = rest.first(before);
    }
    if (longest.empty() || longest.back() == units.back()) continue;
    for (const UnitId unit : longest) {
      state.cancel(unit, now);
      state.assign(unit, now);
    }
  }
}

std::size_t count_ungathered(const Placement& placement, std::span<const UnitId> units) {
  const std::size_t count = before_last_run(placement, units);
  return count <= most_ungathered ? count : 0;
}

}  // namespace firstk
