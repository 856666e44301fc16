#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/wire/gate.h"
#include "master/report/recorder.h"
#include "master/settings.h"

namespace firstk {

/// Which process plays each of the job's workers, and whether it is still there.
class Membership {
 public:
  enum class Presence : std::uint8_t {
    awaited,
    present,
    silent,  ///< Counts as lost, but keeps its link and its panels, and may come back.
    gone,
  };

  class Listener {
   public:
    virtual ~Listener() = default;
    /// A worker that is not `fresh` still holds what it was sent.
    virtual void on_joined(WorkerId worker, bool fresh, Time now) = 0;
    virtual void on_lost(WorkerId worker, Time now) = 0;
    /// For `firstk status`.
    [[nodiscard]] virtual std::string status() const = 0;
  };

  Membership(Outbox& outbox, const Settings& settings, Recorder& recorder, Listener& listener);

  void on_open(LinkId link, const std::string& peer, Time now) { gate_.on_open(link, peer, now); }
  /// Notes a sign of life, and returns whose link it is. Nobody's is still in its handshake.
  std::optional<WorkerId> hear(LinkId link, Time now);
  /// The worker has received our heartbeat of this number.
  void on_heartbeat(WorkerId worker, std::uint64_t number);
  void on_handshake(LinkId link, const Message& message, Time now);
  void on_close(LinkId link, const std::string& reason, Time now);
  /// A local process has ended, perhaps before it could connect.
  void on_exit(WorkerId worker, const std::string& reason, Time now);
  /// Sends and checks heartbeats. Returns when it is next due.
  Time on_time(Time now);

  /// These do nothing for a worker without a link.
  void send(WorkerId worker, const Message& message, Topic topic);
  void withdraw(WorkerId worker, Topic topic);

  /// The worker has said goodbye.
  void on_leave(WorkerId worker, Time now);
  /// Tells the worker why, and closes its link.
  void expel(WorkerId worker, const std::string& reason, Time now);
  /// Whether any worker that is present has messages waiting to leave.
  [[nodiscard]] bool has_unsent() const;

  /// Says goodbye to all. Their leaving is then no loss.
  void dismiss();
  /// Makes `dismiss` say nothing, so that the workers wait for the next master.
  void abandon() { abandoned_ = true; }
  [[nodiscard]] bool abandoned() const { return abandoned_; }

  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] bool present(WorkerId worker) const {
    return members_[worker].presence == Presence::present;
  }
  [[nodiscard]] const Identity& identity(WorkerId worker) const {
    return members_[worker].identity;
  }
  [[nodiscard]] std::size_t count(Presence presence) const {
    return counts_[static_cast<std::size_t>(presence)];
  }
  /// When its latest bytes came, even if they were only part of a message.
  [[nodiscard]] Time last_heard(WorkerId worker) const { return members_[worker].last_heard; }
  [[nodiscard]] Time last_join() const { return last_join_; }

  /// The bytes that each worker may use, which is 0 for an absent one. Workers on one host, or in
  /// one control group, get equal parts of its memory.
  [[nodiscard]] std::vector<double> memory() const;

  /// Such as "worker 3 (pid 41 on node7: the connection closed)".
  [[nodiscard]] std::string describe(std::span<const WorkerId> workers) const;
  /// A worker's complaint about a file, with the name of its host before it.
  [[nodiscard]] std::string locate(WorkerId worker, const std::string& error) const;

 private:
  struct Member {
    Presence presence = Presence::awaited;
    LinkId link = 0;
    Identity identity;
    std::string reason = "never joined";
    /// Whether anything has come from it since our last heartbeat.
    bool heard = true;
    Time last_heard = -never;
    /// How much of our patience its silence has used up, in heartbeats.
    int missed = 0;
    /// The latest of our heartbeats that it is known to have received.
    std::uint64_t answered = 0;
  };

  [[nodiscard]] bool must_wait_for_next_job(const Identity& identity) const;
  [[nodiscard]] std::optional<WorkerId> vacancy_for(const Identity& identity);
  /// Returns the one before.
  Presence set_presence(WorkerId worker, Presence presence);
  [[nodiscard]] bool link_is_backed_up() const;
  void count_silence(WorkerId worker, bool backed_up, Time now);
  void warn_of_crowding(WorkerId newcomer);
  void unlink(WorkerId worker);
  void join(WorkerId worker, bool fresh, Time now);
  void lose(WorkerId worker, Presence presence, const std::string& reason, Time now,
            LogLevel level = LogLevel::warning);

  Outbox& outbox_;
  const Settings& settings_;
  Recorder& recorder_;
  Listener& listener_;
  Gate gate_;
  std::vector<Member> members_;
  /// By presence.
  std::array<std::size_t, 4> counts_{members_.size()};
  std::unordered_map<LinkId, WorkerId> by_link_;
  /// The links of `firstk status`, and when each is closed.
  std::unordered_map<LinkId, Time> visitors_;
  Seconds heartbeat_interval_;
  Time next_heartbeat_ = 0;
  std::uint64_t heartbeats_ = 0;
  Time last_join_ = 0;
  bool dismissed_ = false;
  bool abandoned_ = false;
  bool warned_of_crowding_ = false;
};

}  // namespace firstk
