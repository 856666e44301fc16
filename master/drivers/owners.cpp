#include "master/drivers/owners.h"

#include <algorithm>

namespace firstk {

Owners find_owners(Master& master, DataId data, Time now) {
  PlacedData& placed = master.distributor().prepare_round(data, now);
  const Placement& placement = placed.placement();
  const Membership& members = master.members();
  Owners owners{std::vector<std::vector<UnitId>>(members.size()),
                std::vector<WorkerId>(placement.stripes.size(), any_worker)};
  const auto is_held = [&](const Unit& unit) {
    return !unit.retired && members.present(unit.worker);
  };
  const auto give = [&](UnitId id) {
    const Unit& unit = placement.units[id];
    owners.of_chunk[unit.stripe] = unit.worker;
    owners.units[unit.worker].push_back(id);
  };
  for (UnitId id = 0; id < placement.units.size(); ++id) {
    const Unit& unit = placement.units[id];
    if (unit.spare || owners.of_chunk[unit.stripe] != any_worker) continue;
    if (is_held(unit) && placed.arrived(id)) give(id);
  }

  std::vector<UnitId> awaited;
  for (std::size_t chunk = 0; chunk < placement.stripes.size(); ++chunk) {
    if (owners.of_chunk[chunk] != any_worker) continue;
    const auto rank = [&](UnitId id) {
      const Unit& unit = placement.units[id];
      return std::tuple(!is_held(unit), !placed.arrived(id), owners.units[unit.worker].size());
    };
    const UnitId best = std::ranges::min(placement.stripes[chunk].units, {}, rank);
    if (is_held(placement.units[best]) && placed.arrived(best)) {
      give(best);
      continue;
    }
    owners.complete = false;
    // The one worker that is sent it may be frozen.
    for (const UnitId id : placement.stripes[chunk].units) {
      if (is_held(placement.units[id])) awaited.push_back(id);
    }
  }
  master.distributor().hurry(data, awaited);

  const auto is_taken_over = [&](UnitId id) {
    return placement.stripes[placement.units[id].stripe].units[0] != id;
  };
  for (std::vector<UnitId>& units : owners.units)
    std::ranges::stable_partition(units, is_taken_over);
  return owners;
}

}  // namespace firstk
