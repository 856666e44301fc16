#pragma once

#include <cmath>
#include "worker/tasks/paced_work.h"
#include "worker/tasks/time_sheet.h"
#include "worker/transfer/master_link.h"
#include "worker/transfer/peer_links.h"
#include "worker/transfer/slab_sums.h"

namespace firstk {

/// What a worker lends its task. All of it outlives the task.
struct TaskHost {
  const PanelStore& store;
  const ComputeContext& context;
  PeerLinks& peers;
  const MasterLink& master;
  TimeSheet& time_sheet;
  SlabSums& sums;
};

/// What a worker does for a Driver: its part in a round, its own iterations, its part in a team, or
/// an audit. A worker has one task at a time. Where a call throws, the worker leaves the job.
class WorkerTask {
 public:
  explicit WorkerTask(DataId data) : data_(data) {}
  virtual ~WorkerTask() = default;

  /// Returns false, and leaves the order alone, where it is not for this task.
  virtual bool follow(Message& /*order*/, Time /*now*/) { return false; }
  /// Called after each batch of events and each slice. Returns when to call it again at the latest.
  virtual Time on_time(Time now) = 0;
  /// The task is about to be destroyed. `successor` is null where no other follows at once.
  virtual void end(Time /*now*/, WorkerTask* /*successor*/) {}

  [[nodiscard]] virtual bool can_compute() const = 0;
  /// The work whose next slice is due. The task may give it up while that slice runs.
  virtual std::shared_ptr<PacedWork> next_work() = 0;
  /// Whether work is under way, and is not merely held back by injected slowness.
  [[nodiscard]] virtual bool progressing(Time now) const = 0;

  [[nodiscard]] DataId data() const { return data_; }
  /// Whether the task has been given a pace that tells the worker to play dead.
  [[nodiscard]] bool killed_by_injection() const { return killed_by_injection_; }

 protected:
  void note_pace(const Pace& pace) { killed_by_injection_ |= std::isinf(pace.slowdown); }

 private:
  DataId data_;
  bool killed_by_injection_ = false;
};

// Each order that begins a task has one of these. They throw WireError for an order that makes no
// sense, and RunError where the model is unknown.
std::unique_ptr<WorkerTask> start_task(const TaskHost& host, const Start& order, Time now);
std::unique_ptr<WorkerTask> start_task(const TaskHost& host, Iterate order, Time now);
std::unique_ptr<WorkerTask> start_task(const TaskHost& host, JoinTeam order, Time now);
std::unique_ptr<WorkerTask> start_task(const TaskHost& host, Audit order, Time now);

}  // namespace firstk
