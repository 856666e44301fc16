#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <vector>

#include "master/drivers/round/decoder.h"
#include "master/drivers/round/round_state.h"
#include "master/drivers/round/schedule.h"

namespace firstk {

/// When a round may end with less than its stripes ask for.
struct PartialResultPolicy {
  /// What to do about a panel that only lost workers hold. A lenient round ends without its result.
  /// Any other has the panel sent again.
  bool lenient = false;
  /// After this long, any one result is enough.
  Seconds deadline = never;
};

/// The logic of one round, which all schemes with rounds share. It feeds results to the decoder,
/// makes up for lost workers, and lets the schedule steer. Its orders collect in its state.
///
/// Invariant: while any worker is present, the queued units can complete every stripe. So a
/// schedule that ignores a loss cannot make the round hang.
class Round {
 public:
  /// A null schedule adds nothing to the units that start with the round.
  Round(RoundState state, std::unique_ptr<Schedule> schedule, Decoder& decoder,
        PartialResultPolicy partial);

  /// Starts the units that are not spare, on the workers that the state has admitted. Spare ones
  /// whose results were `kept` in an earlier try stand in for any that are missing.
  void start(Time now, const std::vector<UnitId>& kept = {});

  /// Throws WireError, and changes nothing, where the results are not the worker's to give.
  void on_reply(WorkerId from, std::vector<Result> results, Time now);
  /// Reopens the stripes whose results the worker has kept. Each must be one leaf of a sum. Call
  /// `on_lost` next, which gives them to others.
  void give_up_kept(WorkerId worker);
  void on_lost(WorkerId worker, Time now);
  void on_joined(WorkerId worker, Time now);
  /// Returns when to call it again if nothing happens.
  Time on_time(Time now);

  [[nodiscard]] bool decoded() const { return stripes_left_ == 0; }
  [[nodiscard]] double fraction_decoded() const;
  /// For each stripe whose latest result has stayed on a worker, the unit that gave it.
  [[nodiscard]] const std::map<std::size_t, UnitId>& kept() const { return kept_; }

  [[nodiscard]] RoundState& state() { return state_; }
  [[nodiscard]] const RoundState& state() const { return state_; }

 private:
  [[nodiscard]] bool is_owed(WorkerId from, const Result& result) const;
  void note_where_kept(const Result& result);
  void do_without(std::size_t stripe, std::size_t symbols, Time now);
  void try_to_decode(std::size_t stripe, Time now);
  void cover_all(Time now);
  void forget_earlier_attempts();
  [[nodiscard]] Time end_of_patience(Time now) const;

  RoundState state_;
  std::unique_ptr<Schedule> schedule_;
  Decoder& decoder_;
  PartialResultPolicy partial_;
  bool has_result_ = false;
  std::size_t stripes_left_;
  /// The stripes that had enough symbols, but too inaccurate a solution, and so wait for one more.
  /// That one may be due from a frozen worker, so at the time given a plain panel is computed too.
  std::map<std::size_t, Time> refused_;
  std::map<std::size_t, UnitId> kept_;
  std::uint64_t attempt_ = 0;
  /// A decoder's error waits for `on_time`, since from `on_reply` it would close the sender's link.
  std::exception_ptr failure_;
};

}  // namespace firstk
