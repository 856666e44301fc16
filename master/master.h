#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "master/data/data_distributor.h"
#include "master/drivers/driver.h"
#include "master/drivers/peer_directory.h"
#include "master/drivers/round/round_request.h"
#include "master/membership/membership.h"

namespace firstk {

/// The master's side of the protocol: it keeps the workers supplied with data, and runs one round
/// at a time or lets a Driver run them.
class Master final : public Node, private Membership::Listener {
 public:
  Master(Outbox& outbox, const Settings& settings, Recorder& recorder);

  void on_open(LinkId link, const std::string& peer, Time now) override;
  void on_message(LinkId link, Message message, Time now) override;
  void on_partial(LinkId link, Time now) override;
  void on_close(LinkId link, const std::string& reason, Time now) override;
  Time on_time(Time now) override;

  [[nodiscard]] Membership& members() { return members_; }
  /// When a worker last joined, took data or computed.
  [[nodiscard]] Time last_progress() const { return last_progress_; }

  [[nodiscard]] DataDistributor& distributor() { return distributor_; }
  /// Afterwards nothing refers to the input any more.
  void drop(DataId data);

  /// What `firstk status` shows.
  void set_progress(std::string_view stage, double fraction) { progress_ = {stage, fraction}; }
  /// Needs no lock.
  void set_idle(bool idle) { idle_ = idle; }

  [[nodiscard]] PeerDirectory& directory() { return directory_; }

  /// Passes events on to the conductor, until it is called with null. No round may run meanwhile.
  void set_driver(Driver* driver) { driver_ = driver; }

  /// For a conductor's tasks and teams. Never the same twice.
  std::uint64_t new_number() { return ++last_number_; }

  void start_round(RoundRequest task, Time now);
  /// Only between start_round and end_round.
  [[nodiscard]] const Round& round() const { return running_->round; }
  /// Cancels what is left. Afterwards nothing refers to the task any more.
  void end_round(Time now);

  /// Whether a worker has yet to say how far it got with work that was cancelled.
  [[nodiscard]] bool expects_replies() const;

 private:
  struct Running {
    RoundId id;
    RoundRequest task;
    Round round;
    /// Who has been sent the round's Start.
    std::vector<bool> started;
    Time start_the_rest = never;
    Seconds ideal = 0;
    /// The units whose worker has its share of the operand.
    std::set<UnitId> supplied;
  };

  void on_joined(WorkerId worker, bool fresh, Time now) override;
  void on_lost(WorkerId worker, Time now) override;
  [[nodiscard]] std::string status() const override;
  void on_reply(WorkerId worker, Reply reply, Time now);

  void send_start(WorkerId worker, std::vector<UnitId> units);
  [[nodiscard]] std::optional<CodedOrder> coded_order(std::span<const UnitId> units);
  void send_orders();
  void start_the_rest();
  void record_spans(bool round_is_over = false);

  const Settings& settings_;
  Recorder& recorder_;
  Membership members_;
  DataDistributor distributor_;
  PeerDirectory directory_;
  Driver* driver_ = nullptr;
  std::uint64_t last_number_ = 0;
  std::unique_ptr<Running> running_;
  std::optional<RoundListener> listener_;
  DataId listener_data_ = 0;
  std::vector<bool> reply_due_;
  Progress progress_{"reading"};
  std::atomic<bool> idle_ = false;
  Time latest_time_ = 0;
  Time last_progress_ = 0;
};

}  // namespace firstk
