#include "codes/rows/adapt.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace firstk {
namespace {

// A worker this much slower than usual can hardly help anybody.
constexpr double slow_speed = 0.7;

class Adaptation {
 public:
  Adaptation(const Placement& now, std::span<const std::size_t> room)
      : now_(now), room_(room), plan_(room.size()), stored_(room.size()), load_(room.size()) {
    plan_.stripes.resize(now.stripes.size());
  }

  void add(const Unit& unit) {
    plan_.add(unit);
    stored_[unit.worker] += unit.entries;
    if (!unit.spare) load_[unit.worker] += work_of(unit);
  }

  /// A host, and then a worker, that holds little else of the stripe adds most to its safety.
  void replace(Unit lost, std::span<const std::size_t> hosts) {
    const auto host_of = [&](WorkerId worker) { return hosts.empty() ? worker : hosts[worker]; };
    std::vector<std::size_t> of_stripe(room_.size());
    std::vector<std::size_t> on_host(room_.size());
    for (const UnitId unit : plan_.stripes[lost.stripe].units) {
      ++of_stripe[plan_.units[unit].worker];
      ++on_host[host_of(plan_.units[unit].worker)];
    }
    std::optional<std::tuple<std::size_t, std::size_t, bool, std::size_t, WorkerId>> best;
    for (WorkerId worker = 0; worker < room_.size(); ++worker) {
      if (!fits(lost, worker) || plan_.find(lost, worker)) continue;
      const std::tuple rank(on_host[host_of(worker)], of_stripe[worker],
                            !holds_already(lost, worker),
                            lost.spare ? stored_[worker] : load_[worker], worker);
      if (!best || rank < *best) best = rank;
    }
    if (best) {
      lost.worker = std::get<4>(*best);
      add(lost);
    } else if (!lost.spare) {
      promote_a_copy(lost);
    }
  }

  /// Moves work from the busiest worker to the idlest, which then holds it as well.
  void balance() {
    std::vector<WorkerId> takers;
    for (WorkerId worker = 0; worker < room_.size(); ++worker) {
      if (room_[worker] > 0) takers.push_back(worker);
    }
    const auto less_busy = [&](WorkerId a, WorkerId b) { return load_[a] < load_[b]; };
    while (!takers.empty()) {
      const auto [idlest, busiest] = std::minmax_element(takers.begin(), takers.end(), less_busy);
      if (!move_one(*busiest, *idlest)) takers.erase(idlest);
    }
  }

  /// Adds a spare unit for each one that starts with a round. Each worker's are dealt out in turn,
  /// so that all others can help it.
  void add_spares(const Reinforcement& more) {
    std::vector<double> given(room_.size());
    for (const std::vector<UnitId>& held : std::vector(plan_.held)) {
      for (const UnitId id : held) {
        if (plan_.units[id].spare) continue;
        Unit spare = spare_for(plan_.units[id], more.speeds);
        const std::optional<WorkerId> taker = taker_of(spare, more, given);
        if (!taker) continue;
        spare.worker = *taker;
        ++given[spare.worker];
        add(spare);
      }
    }
  }

  /// Swaps the parts of a unit and its spare copy wherever the copy's worker would end sooner.
  void shift_to_the_fast(std::span<const double> speeds) {
    const auto time_of = [&](WorkerId worker, std::size_t more) {
      return static_cast<double>(load_[worker] + more) / speeds[worker];
    };
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (WorkerId from = 0; from < room_.size(); ++from) {
        // A small gain is not worth breaking up a worker's subtree.
        double soonest = 0.95 * time_of(from, 0);
        std::optional<std::pair<UnitId, UnitId>> move;
        for (const UnitId id : plan_.held[from]) {
          const Unit& unit = plan_.units[id];
          for (const UnitId other : plan_.stripes[unit.stripe].units) {
            const Unit& copy = plan_.units[other];
            if (unit.spare || !copy.spare || copy.symbol != unit.symbol ||
                speeds[copy.worker] <= speeds[from])
              continue;
            if (time_of(copy.worker, work_of(copy)) > soonest) continue;
            soonest = time_of(copy.worker, work_of(copy));
            move = {id, other};
          }
        }
        if (!move) continue;
        set_spare(move->first, true);
        set_spare(move->second, false);
        has_moved = true;
      }
    }
  }

  std::vector<Unit> units() && { return std::move(plan_.units); }

 private:
  static std::size_t work_of(const Unit& unit) { return unit.entries + 1; }

  /// Parity can stand in for any panel of its stripe, which is best while nobody knows who will be
  /// late. A copy needs no decoding, and so suits a worker that is slow in every round.
  [[nodiscard]] Unit spare_for(Unit unit, std::span<const double> speeds) const {
    const Stripe& stripe = now_.stripes[unit.stripe];
    unit.spare = true;
    if (!stripe.has_unstored_parity || speeds[unit.worker] < slow_speed) return unit;
    unit.symbol += stripe.symbols - stripe.panels.size();
    unit.entries = now_.units[stripe.units.front()].entries;
    return unit;
  }

  /// `given` counts the spares that each worker has been dealt so far.
  [[nodiscard]] std::optional<WorkerId> taker_of(const Unit& spare, const Reinforcement& more,
                                                 std::span<const double> given) const {
    // Parity helps most on workers that hold little else of its stripe.
    std::vector<std::size_t> of_stripe(room_.size());
    for (const UnitId other : plan_.stripes[spare.stripe].units)
      of_stripe[plan_.units[other].worker] += now_.is_plain(spare) ? 0 : 1;
    std::optional<std::tuple<bool, bool, std::size_t, double, WorkerId>> best;
    for (WorkerId worker = 0; worker < room_.size(); ++worker) {
      if (more.room[worker] <= stored_[worker] + spare.entries || plan_.find(spare, worker))
        continue;
      const double speed = more.speeds[worker];
      const std::tuple rank(speed < slow_speed, !holds_already(spare, worker), of_stripe[worker],
                            (given[worker] + 1) / speed, worker);
      if (!best || rank < *best) best = rank;
    }
    return best ? std::optional(std::get<4>(*best)) : std::nullopt;
  }

  [[nodiscard]] bool fits(const Unit& unit, WorkerId worker) const {
    return room_[worker] > stored_[worker] + unit.entries;
  }

  [[nodiscard]] bool holds_already(const Unit& unit, WorkerId worker) const {
    const std::optional<UnitId> held = now_.find(unit, worker);
    return held && !now_.units[*held].retired;
  }

  void set_spare(UnitId id, bool spare) {
    Unit& unit = plan_.units[id];
    unit.spare = spare;
    load_[unit.worker] =
        spare ? load_[unit.worker] - work_of(unit) : load_[unit.worker] + work_of(unit);
  }

  void promote_a_copy(const Unit& lost) {
    std::optional<UnitId> best;
    for (const UnitId id : plan_.stripes[lost.stripe].units) {
      const Unit& copy = plan_.units[id];
      if (copy.symbol != lost.symbol) continue;
      if (!copy.spare) return;
      if (!best || load_[copy.worker] < load_[plan_.units[*best].worker]) best = id;
    }
    if (best) set_spare(*best, false);
  }

  // From the end of the queue, which keeps the subtrees of the rest whole.
  bool move_one(WorkerId from, WorkerId to) {
    std::optional<UnitId> chosen;
    for (const UnitId id : plan_.held[from]) {
      const Unit& unit = plan_.units[id];
      if (unit.spare || load_[to] + work_of(unit) >= load_[from]) continue;
      const std::optional<UnitId> copy = plan_.find(unit, to);
      if (copy ? !plan_.units[*copy].spare : !fits(unit, to)) continue;
      const bool is_free = copy || holds_already(unit, to);
      const bool was_free = chosen && (plan_.find(plan_.units[*chosen], to) ||
                                       holds_already(plan_.units[*chosen], to));
      if (is_free || !was_free) chosen = id;
    }
    if (!chosen) return false;
    Unit moved = plan_.units[*chosen];
    moved.worker = to;
    set_spare(*chosen, true);
    if (const std::optional<UnitId> copy = plan_.find(moved, to)) {
      set_spare(*copy, false);
    } else {
      add(moved);
    }
    return true;
  }

  const Placement& now_;
  std::span<const std::size_t> room_;
  Placement plan_;
  std::vector<std::size_t> stored_;
  std::vector<std::size_t> load_;
};

}  // namespace

std::vector<Unit> adapt(std::span<const Unit> original, const Placement& now,
                        std::span<const std::size_t> room, const Reinforcement& more,
                        std::span<const std::size_t> hosts) {
  Adaptation adaptation(now, room);
  std::vector<Unit> lost;
  for (const Unit& unit : original) {
    if (unit.retired) continue;
    if (room[unit.worker] > 0) {
      adaptation.add(unit);
    } else {
      lost.push_back(unit);
    }
  }
  for (const Unit& unit : lost) adaptation.replace(unit, hosts);
  const bool has_newcomers =
      std::any_of(room.begin() + static_cast<std::ptrdiff_t>(now.planned_workers), room.end(),
                  [](std::size_t each) { return each > 0; });
  if (!lost.empty() || has_newcomers) adaptation.balance();
  if (!more.speeds.empty()) {
    adaptation.add_spares(more);
    adaptation.shift_to_the_fast(more.speeds);
  }
  return std::move(adaptation).units();
}

}  // namespace firstk
