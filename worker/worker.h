#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "lib/base/countdown.h"
#include "lib/wire/node.h"
#include "worker/handshake.h"
#include "worker/store/panel_store.h"
#include "worker/tasks/round_task.h"
#include "worker/tasks/time_sheet.h"
#include "worker/tasks/worker_task.h"

namespace firstk {

/// A worker's side of the protocol, for one connection to a master and the links to other workers
/// that go with it.
class Worker final : public Node, private PeerLinks::Listener {
 public:
  struct Settings {
    Identity identity;
    std::string secret;
    /// How long the master may stay silent.
    Seconds timeout = never;
    ComputeContext context;
  };

  enum class State : std::uint8_t {
    joining,
    serving,
    dismissed,            ///< The master said goodbye.
    killed_by_injection,  ///< Told to play dead.
    cut_off,              ///< The link is lost: see `failure`.
    failed,               ///< See `failure`.
  };

  /// What a worker takes from one link to the next.
  struct RetainedState {
    PanelStore store;
    /// Of the last two checkpoints, since a master may die while it sends one.
    std::vector<Shard> shards;
  };

  Worker(PeerOutbox& outbox, Settings settings, RetainedState retained = {});

  void on_open(LinkId link, const std::string& peer, Time now) override;
  void on_message(LinkId link, Message message, Time now) override;
  void on_partial(LinkId link, Time now) override;
  void on_close(LinkId link, const std::string& reason, Time now) override;
  Time on_time(Time now) override;

  void set_threads(std::size_t threads) { settings_.context.threads = threads; }

  [[nodiscard]] bool can_compute() const;
  /// Does one slice of arithmetic. Call on_time straight afterwards.
  void compute(Time now);

  /// Tells the master that it goes, unless it has stopped already.
  void leave();
  RetainedState retained() && { return std::move(kept_); }

  /// What the master sent for Identity::asks_status.
  [[nodiscard]] const std::string& status() const { return status_; }
  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] bool running() const { return state_ <= State::serving; }
  [[nodiscard]] const std::string& failure() const { return failure_; }
  /// Valid once the worker is serving.
  [[nodiscard]] const Welcome& welcome() const { return welcome_; }

 private:
  void join(const Message& message, Time now);
  void serve(Message& message, Time now);
  void on_peer_message(WorkerId from, Message message, Time now) override;
  void on_peer_lost(WorkerId peer, const std::string& reason, Time now) override;
  void open_port(const OpenPort& order);
  void obey(Message& order, Time now);
  Time run_task(Time now);
  void end_task();
  /// Resigns where the work throws.
  void attempt(const std::function<void()>& work);
  void start_round(const Start& start, Time now);
  void end_round(Time now, std::unique_ptr<RoundTask> successor = nullptr);
  void follow(const Steer& steer, Time now);
  void send_reply(Reply reply, Time now);
  /// Replaces the unsent results of work that has been given up.
  void say_last(Reply reply, Time now);
  /// Leaves the job, and tells the master why.
  void resign(const std::string& reason);
  void stop(State state, std::string failure = {});

  PeerOutbox& outbox_;
  Settings settings_;
  State state_ = State::joining;
  std::string failure_;
  LinkId link_ = 0;
  std::string master_;
  Handshake handshake_;
  Welcome welcome_;
  /// Restarts whenever the master is heard.
  Countdown silence_;
  /// The number of the master's latest heartbeat.
  std::uint64_t heartbeat_heard_ = 0;
  TimeSheet time_sheet_;
  Time next_heartbeat_ = never;
  bool progressed_ = false;
  std::string status_;
  RetainedState kept_;
  Inventory inventory_;
  std::unique_ptr<RoundTask> round_;
  std::unique_ptr<PeerLinks> peers_;
  std::unique_ptr<WorkerTask> task_;
};

}  // namespace firstk
