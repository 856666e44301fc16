#include "codes/rows/placement.h"

#include <algorithm>

namespace firstk {

UnitId Placement::add(const Unit& unit) {
  const UnitId id = units.size();
  units.push_back(unit);
  held[unit.worker].push_back(id);
  Stripe& stripe = stripes[unit.stripe];
  stripe.units.push_back(id);
  stripe.symbols = std::max(stripe.symbols, unit.symbol + 1);
  return id;
}

void Placement::add_unstored_plain(std::size_t stripe,
                                   const std::function<std::size_t(RowRange)>& entries) {
  for (std::size_t symbol = 0; symbol < stripes[stripe].panels.size(); ++symbol) {
    add({stripe, symbol, symbol % workers(), entries(stripes[stripe].panels[symbol]), true, 1,
         false, true});
  }
}

void Placement::rename_workers(const std::vector<WorkerId>& names) {
  const std::vector<std::vector<UnitId>> before = held;
  for (WorkerId worker = 0; worker < before.size(); ++worker) held[names[worker]] = before[worker];
  for (Unit& unit : units) unit.worker = names[unit.worker];
}

std::optional<UnitId> Placement::find(const Unit& like, WorkerId worker) const {
  for (const UnitId id : stripes[like.stripe].units) {
    if (units[id].worker == worker && units[id].symbol == like.symbol) return id;
  }
  return std::nullopt;
}

}  // namespace firstk
