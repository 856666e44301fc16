#pragma once

#include "worker/tasks/runner.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// What a worker lends its program. All of it outlives the program.
struct TaskHost {
  const PanelStore& store;
  const ComputeContext& context;
  /// Null unless the master has had a port opened.
  const std::unique_ptr<PeerLinks>& peers;
  std::function<void(const Message&)> tell_master;
};

/// The worker's side of a scheme that has no common round, or whose workers talk to each other.
/// Its calls throw WireError for a message that makes no sense.
class WorkerTask {
 public:
  explicit WorkerTask(DataId data) : data_(data) {}
  virtual ~WorkerTask() = default;

  /// Returns false, and leaves the order alone, where it is not for this program.
  virtual bool follow(Message& order, Time now) = 0;
  virtual void on_peer_message(WorkerId from, Message message, Time now) = 0;
  /// Returns whether the master should hear of it.
  virtual bool on_peer_lost(WorkerId peer) = 0;

  /// Called after each batch of events, and after the runner has been polled. Returns when to call
  /// it again if nothing happens.
  virtual Time on_time(Time now) = 0;

  [[nodiscard]] DataId data() const { return data_; }
  [[nodiscard]] Runner& runner() { return runner_; }
  /// Whether it has reached a step in which it is to play dead.
  [[nodiscard]] bool killed_by_injection() const { return killed_by_injection_; }

 protected:
  void kill_by_injection() { killed_by_injection_ = true; }

 private:
  DataId data_;
  Runner runner_;
  bool killed_by_injection_ = false;
};

/// Follows Iterate: SSP, ElasticBSP and, given helpers, FlexRR.
std::unique_ptr<WorkerTask> iterating_task(TaskHost host, DataId data);

/// Follows RunSteps, in the team of the order. Throws RunError where the model is unknown.
std::unique_ptr<WorkerTask> team_task(TaskHost host, JoinTeam order);

/// Answers the order, and then rests.
std::unique_ptr<WorkerTask> audit_task(TaskHost host, Audit order, Time now);

}  // namespace firstk
