#pragma once

#include "master/data/data_distributor.h"
#include "master/drivers/driver.h"
#include "master/drivers/round/round_request.h"

namespace firstk {

/// Runs one Round at a time: it turns the round's orders into messages, and passes the replies
/// back. It stays attached between rounds, since replies go on arriving after their round has
/// ended.
class RoundDriver final : public Driver {
 public:
  RoundDriver(Membership& members, DataDistributor& distributor, const Settings& settings,
              Recorder& recorder)
      : members_(members), distributor_(distributor), settings_(settings), recorder_(recorder) {}

  /// The result is valid until `end`.
  const Round& start(DataId data, RoundRequest request, Time now);
  struct Outcome {
    /// The workers that still have the results that they kept, and those of them that have replied.
    std::set<WorkerId> keepers;
    std::set<WorkerId> awake_keepers;
    /// The units whose kept results count.
    std::vector<UnitId> kept;
  };
  /// Of the running round, or null.
  const RoundState* state() { return running_ ? &grown_state() : nullptr; }
  /// Whether the worker keeps its results in the running round, and has done so from its start.
  [[nodiscard]] bool is_keeper(WorkerId worker) const {
    return running_->request.routing.keepers.contains(worker);
  }
  /// Gives the worker's units to others, and makes it part of the running round's reserve.
  void leave_out(WorkerId worker, Time now);
  /// Cancels what is left. Afterwards nothing refers to the request's decoder any more.
  Outcome end(Time now);
  /// Reports the last round as finished, with the exchanges before and after it.
  void record(Time start, Time end);
  /// The data is being dropped, so the listener of its last round hears no more.
  void forget(DataId data);
  /// Whether a worker has yet to say how far it got with work that was cancelled.
  [[nodiscard]] bool expects_replies() const { return !replies_due_.empty(); }
  /// The start of the first round since which the worker has not replied at all, or `never`.
  [[nodiscard]] Time silent_since(WorkerId worker) const {
    return silent_since_.contains(worker) ? silent_since_.at(worker) : never;
  }

  void on_message(WorkerId from, Message& message, Time now) override;
  void on_joined(WorkerId worker, Time now) override;
  void on_lost(WorkerId worker, Time now) override;
  Time on_time(Time now) override;

 private:
  struct Running {
    RoundRequest request;
    Round round;
    /// Which workers have been sent the round's Start.
    std::vector<bool> started;
    /// When to send it to the others.
    Time start_the_rest = never;
    /// When to call in the reserve, unless a reply comes first.
    Time reserve_due = never;
    /// The units whose worker has been sent their own operand.
    std::set<UnitId> supplied;
  };

  /// The running round's state, with the workers and units that the placement has gained.
  RoundState& grown_state();
  [[nodiscard]] bool is_left_out(WorkerId worker) const;
  void do_without(WorkerId worker, Time now);
  void put_off_reserve(Time now);
  void call_in(std::set<WorkerId>& workers, Time now);
  void call_in_if_alone(Time now);
  [[nodiscard]] Pace pace_of(WorkerId worker) const;
  [[nodiscard]] WorkOrder work_order(std::span<const UnitId> units);
  void send_start(WorkerId worker, std::vector<UnitId> units);
  void send_orders();
  void start_the_rest();
  void record_spans();

  Membership& members_;
  DataDistributor& distributor_;
  const Settings& settings_;
  Recorder& recorder_;

  std::unique_ptr<Running> running_;
  /// These four are those of the latest round. A check has no ideal time.
  RoundId round_ = 0;
  std::optional<Seconds> ideal_;
  DataId data_ = 0;
  std::optional<RoundListener> listener_;
  std::set<WorkerId> replies_due_;
  std::map<WorkerId, Time> silent_since_;
  /// What each worker has reported since the last round was recorded.
  std::vector<Effort> efforts_;
  /// Checks are numbered apart from the rounds that the report counts.
  RoundId next_check_ = RoundId{1} << 63U;
};

}  // namespace firstk
