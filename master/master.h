#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "master/membership/membership.h"
#include "master/placed_data.h"
#include "master/round/round_task.h"

namespace firstk {

/// The master's side of the protocol: it keeps the workers supplied with data, and runs one round
/// at a time.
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

  /// Sending goes on in the background, also during rounds.
  DataId place(Placement placement, PanelMaker make_panel, Spares spares, Time now);
  [[nodiscard]] const PlacedData& placed(DataId data) const { return data_.at(data); }
  /// Afterwards nothing refers to the input any more.
  void drop(DataId data);

  void start_round(RoundTask task, Time now);
  /// Only between start_round and end_round.
  [[nodiscard]] const Round& round() const { return running_->round; }
  /// Cancels what is left. Afterwards nothing refers to the task any more.
  void end_round(Time now);

  /// Whether a worker has yet to say how far it got with work that was cancelled.
  [[nodiscard]] bool expects_replies() const;

 private:
  struct Running {
    RoundId id;
    RoundTask task;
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
  void on_reply(WorkerId worker, Reply reply, Time now);

  [[nodiscard]] Pace pace_of(WorkerId worker) const;
  void send_start(WorkerId worker, std::vector<UnitId> units);
  [[nodiscard]] std::optional<CodedOrder> coded_order(std::span<const UnitId> units);
  void send_orders();
  void start_the_rest();
  void record_spans(bool round_is_over = false);
  /// Returns whether there may be more to send straight away.
  bool send_panels(Time now);
  [[nodiscard]] Time background_due() const;

  const Settings& settings_;
  Recorder& recorder_;
  Membership members_;
  std::map<DataId, PlacedData> data_;
  DataId next_data_ = 0;
  std::unique_ptr<Running> running_;
  std::optional<RoundListener> listener_;
  DataId listener_data_ = 0;
  std::vector<bool> reply_due_;
  bool may_have_panels_ = false;
  WorkerId next_to_feed_ = 0;
  Time last_progress_ = 0;
};

}  // namespace firstk
