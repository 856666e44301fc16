#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "codes/rows/placement.h"
#include "lib/wire/round_messages.h"
#include "master/data/recent_rates.h"
#include "master/drivers/round/backlog.h"

namespace firstk {

/// A stretch of time in which a worker had work, on the master's clock.
struct BusySpan {
  WorkerId worker = 0;
  Time start = 0;
  Time end = 0;
  /// Of the panels whose results were needed.
  std::size_t useful_entries = 0;
};

/// The state of one round: who has been told to compute what, and what each stripe still lacks.
/// Schedules read it and move work on it; the master then sends the orders that it has collected.
///
/// Invariant: a unit is queued exactly if it is in the backlog of its worker, which is then
/// present.
class RoundState {
 public:
  RoundState(RoundId round, Placement& placement, const RecentRates& rates, Time start);

  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] RoundId round() const { return round_; }
  /// How often the round has started again.
  [[nodiscard]] std::uint64_t attempt() const { return attempt_; }
  /// What the workers compute in this attempt.
  [[nodiscard]] const Packed& workload() const { return workload_; }
  [[nodiscard]] Time start() const { return start_; }
  /// How much longer the sum among the workers takes once any work has moved, since a helper then
  /// sends one more vector.
  [[nodiscard]] Seconds cost_of_help() const { return cost_of_help_; }
  /// See RecentRates.
  [[nodiscard]] bool has_steady_rates() const { return has_steady_rates_; }
  [[nodiscard]] bool present(WorkerId worker) const { return present_[worker]; }
  [[nodiscard]] bool anyone_present() const;
  [[nodiscard]] std::set<WorkerId> absent() const;
  [[nodiscard]] const Backlog& backlog(WorkerId worker) const { return backlogs_[worker]; }
  [[nodiscard]] bool queued(UnitId unit) const { return queued_[unit]; }

  /// How many more different symbols the stripe needs. 0 once it is decoded.
  [[nodiscard]] std::size_t lacking(std::size_t stripe) const { return stripes_[stripe].lacking; }
  [[nodiscard]] std::size_t received(std::size_t stripe) const {
    return static_cast<std::size_t>(std::ranges::count(stripes_[stripe].received, true));
  }
  /// Whether a result for this symbol would bring the stripe closer.
  [[nodiscard]] bool wanted(std::size_t stripe, std::size_t symbol) const {
    return lacking(stripe) > 0 && !stripes_[stripe].received[symbol];
  }
  /// Whether the unit is wanted, not queued, and on a worker that is present or on its way there.
  [[nodiscard]] bool obtainable(UnitId unit) const;
  /// The same, and not on its way.
  [[nodiscard]] bool available(UnitId unit) const {
    return obtainable(unit) && !placement_.units[unit].incoming;
  }

  [[nodiscard]] Time finish_of(UnitId queued_unit, Time now) const;
  /// When `worker` would finish a unit like this one, were it given it now.
  [[nodiscard]] Time finish_if_given(WorkerId worker, UnitId unit, Time now) const;

  void assign(UnitId unit, Time now);
  void cancel(UnitId unit, Time now);
  /// Assigns `worker` its copy of the unit's panel. If it has none, one is sent from the input.
  void assign_copy(UnitId unit, WorkerId worker, Time now);
  /// Gives up all results and units of the stripe, which from now on needs `threshold` symbols,
  /// and assigns its units that are not spare anew, under this workload.
  void start_again(std::size_t stripe, std::size_t threshold, Packed workload, Time now);
  /// Has a worker that gathers its results send them, now and for the rest of the round.
  void ask_for_results(WorkerId worker) { orders_.try_emplace(worker); }

  // The rest is for the round that owns this state.

  /// Call it before any unit is assigned.
  void set_up(std::uint64_t attempt, Packed workload, Seconds cost_of_help) {
    attempt_ = attempt;
    workload_ = std::move(workload);
    cost_of_help_ = cost_of_help;
  }
  /// Takes in the workers and units that the placement has gained.
  void grow();
  void admit(WorkerId worker) { present_[worker] = true; }
  void remove(WorkerId worker, Time now);
  void cancel_all(Time now);

  /// Call once for each reply, and then `answer` for each of its results.
  void hear(WorkerId worker, Time now);
  /// Returns whether the result was wanted.
  bool answer(UnitId unit);
  /// Forgets the stripe's results.
  void reopen(std::size_t stripe);
  void require(std::size_t stripe, std::size_t symbols) { stripes_[stripe].lacking = symbols; }
  void do_without(std::size_t stripe, std::size_t symbols) { stripes_[stripe].lacking -= symbols; }

  /// The units of the orders that are yet to be sent go ahead of those that wait.
  void put_new_units_first();

  [[nodiscard]] bool is_consistent() const;
  std::map<WorkerId, Steer> take_orders() { return std::exchange(orders_, {}); }
  std::vector<BusySpan> take_spans() { return std::exchange(spans_, {}); }

 private:
  struct StripeState {
    std::size_t lacking = 0;
    std::vector<bool> received;
  };

  [[nodiscard]] double work_of(UnitId unit) const;
  [[nodiscard]] double typical_rate() const;

  RoundId round_;
  std::uint64_t attempt_ = 0;
  Packed workload_;
  Placement& placement_;
  Time start_;
  bool has_steady_rates_;
  Seconds cost_of_help_ = 0;
  std::vector<bool> present_;
  std::vector<Backlog> backlogs_;
  std::vector<bool> queued_;
  std::vector<StripeState> stripes_;
  Seconds busy_ = 0;
  double answered_ = 0;
  std::map<WorkerId, Steer> orders_;
  std::vector<BusySpan> spans_;
  std::size_t reply_span_ = 0;
};

}  // namespace firstk
