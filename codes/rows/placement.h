#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "lib/base/ids.h"
#include "lib/matrix/block.h"

namespace firstk {

/// Plain panels that are coded together. Results of as many different symbols as it has panels
/// determine all of them.
struct Stripe {
  /// The first is the tallest.
  std::vector<RowRange> panels;
  std::vector<UnitId> units;
  std::size_t symbols = 0;
  /// Where the answer needs another number of symbols than there are panels: that number.
  std::size_t enough = 0;
  /// Where it depends on the symbols whether they suffice: up to this many, it is usual that they
  /// do not.
  std::size_t surely_enough = 0;
  /// Whether its last symbols, one for each panel, are parity that may be stored later.
  bool has_unstored_parity = false;

  [[nodiscard]] std::size_t threshold() const { return enough != 0 ? enough : panels.size(); }
};

/// One panel on one worker. Symbols below the stripe's count of panels are those plain panels;
/// the others are parity. Units with the same symbol are copies.
struct Unit {
  std::size_t stripe = 0;
  std::size_t symbol = 0;
  WorkerId worker = 0;
  /// Values that the panel stores: the measure of its work.
  std::size_t entries = 0;
  /// A spare unit is computed only when a schedule asks for it.
  bool spare = false;
  /// The messages that the panel is sent in.
  std::size_t pieces = 1;
  /// Its panel is on its way in the background, so rounds use it only if they must.
  bool incoming = false;
  /// Its worker does not hold it, or no longer.
  bool retired = false;
  /// The seconds that its worker would first spend on getting the panel.
  double wait = 0;
};

/// Who holds what.
struct Placement {
  explicit Placement(std::size_t workers) : planned_workers(workers), held(workers) {}

  UnitId add(const Unit& unit);
  /// For a code that stores no plain panel: adds them as retired units, so that a round can still
  /// have them sent where the others do not suffice.
  void add_unstored_plain(std::size_t stripe, const std::function<std::size_t(RowRange)>& entries);
  /// Worker i's units go to `names[i]`. The names are a permutation.
  void rename_workers(const std::vector<WorkerId>& names);
  /// The worker's copy of this unit's panel.
  [[nodiscard]] std::optional<UnitId> find(const Unit& like, WorkerId worker) const;

  [[nodiscard]] std::size_t workers() const { return held.size(); }
  [[nodiscard]] bool is_plain(const Unit& unit) const {
    return unit.symbol < stripes[unit.stripe].panels.size();
  }

  /// More may join later.
  std::size_t planned_workers;
  std::vector<Stripe> stripes;
  std::vector<Unit> units;
  std::vector<std::vector<UnitId>> held;
};

}  // namespace firstk
