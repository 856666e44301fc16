#include "codes/placement.h"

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

}  // namespace firstk
