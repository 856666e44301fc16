#pragma once

#include <cstdint>
#include <functional>

#include "bench/simulator/channel.h"
#include "bench/simulator/mesh.h"
#include "worker/worker.h"

namespace firstk {

/// The real Worker in a simulated process. It does the real arithmetic, in no time, and then waits
/// for its pace.
class SimulatedWorker final : private PeerOutbox {
 public:
  using Tamper = std::function<void(Reply&)>;

  SimulatedWorker(EventQueue& events, Mesh& mesh, LinkModel link, std::uint64_t seed,
                  Worker::Settings settings, std::function<void()> wake_master, Tamper tamper,
                  Worker::RetainedState retained);

  void connect(bool is_remote);
  /// As SIGKILL.
  void kill();
  /// As SIGTERM.
  void leave() { worker_.leave(); }
  /// Kills it, and returns what it would bring to its next link.
  Worker::RetainedState disconnect();
  /// As SIGSTOP, with SIGCONT at `until`.
  void freeze(Time until);

  [[nodiscard]] bool frozen() const { return events_.now() < frozen_until_; }
  [[nodiscard]] Time frozen_until() const { return frozen_until_; }
  [[nodiscard]] bool alive() const { return alive_; }

  Channel from_master;
  Channel to_master;
  Mesh::Station& station;

 private:
  void send(LinkId link, const Message& message, Topic topic) override;
  void withdraw(LinkId link, Topic topic) override;
  void trust(LinkId /*link*/) override {}
  void close(LinkId link) override;
  Address open_port(LinkId master, const std::string& host) override {
    return station.open_port(master, host);
  }
  LinkId call(const Address& address) override { return station.call(address); }
  void run();

  EventQueue& events_;
  Tamper tamper_;
  Worker worker_;
  bool alive_ = true;
  Time frozen_until_ = 0;
  Time alarm_ = never;
};

}  // namespace firstk
