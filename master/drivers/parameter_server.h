#pragma once

#include <cstdint>
#include <deque>
#include <set>

#include "lib/model/gradient_spec.h"
#include "master/drivers/chunk_clocks.h"
#include "master/drivers/owners.h"
#include "master/drivers/synchronizer.h"
#include "master/session.h"

namespace firstk {

/// Lets each worker iterate at its own speed, as far as a Synchronizer allows. The caller takes
/// their gradients one by one, and publishes the parameters that each leads to.
class ParameterServer final : private Driver {
 public:
  struct Job {
    /// In which each unit is one chunk.
    DataId data = 0;
    /// The step of its batch is the first iteration.
    GradientSpec gradient;
    std::uint64_t end_iteration = 0;
    /// Of one iteration of all workers.
    double useful_flops = 0;
    std::unique_ptr<Synchronizer> synchronizer;
    bool reassigns = false;
  };

  struct Pushed {
    /// The gradient and then the value, summed over the chunks' rows in the iteration's batch.
    Block sum;
    std::uint64_t iteration = 0;
    std::vector<std::size_t> chunks;
    /// Their part of all chunks.
    double share = 0;
    double weight = 1;
  };

  ParameterServer(Session& session, Job job, Block parameters);
  ParameterServer(const ParameterServer&) = delete;
  ParameterServer& operator=(const ParameterServer&) = delete;
  ~ParameterServer() override;

  /// Waits for a push. Call `publish` before the next.
  Pushed take();

  /// Only now does the push count as done. Returns whether it ended a round: a whole data set's
  /// worth of chunks.
  bool publish(Block parameters);

 private:
  struct Task {
    std::uint64_t number = 0;
    std::uint64_t iteration = 0;
    std::vector<std::size_t> chunks;
    Time start = 0;
    bool pushed = false;
  };

  struct Arrival {
    WorkerId worker = 0;
    std::uint64_t task = 0;
    Pushed pushed;
  };

  void on_message(WorkerId from, Message& message, Time now) override;
  void on_lost(WorkerId worker, Time now) override;
  void on_change() override { changed_ = true; }
  Time on_time(Time now) override;

  void on_push(WorkerId from, Push push, Time now);
  void on_unreachable(WorkerId from, const Unreachable& failure);
  void review_owners(Time now);
  void start_the_idle(Time now);
  bool start(WorkerId worker, Time now);
  void add_helpers(WorkerId worker, Iterate& order);
  void end_round(Time now);
  [[nodiscard]] Pace pace_of(WorkerId worker, std::uint64_t iteration) const;
  [[nodiscard]] PlacedData& placed() const { return master_.distributor().data(job_.data); }

  Session& session_;
  /// Used only under the lock, which the events bring with them.
  Master& master_;
  Job job_;
  Block parameters_;
  ChannelId channel_ = 0;
  ChunkClocks clocks_;
  std::vector<bool> in_a_task_;

  Owners owners_;
  bool changed_ = true;
  Time next_review_ = -never;

  std::map<WorkerId, Task> tasks_;
  std::set<WorkerId> idle_;
  std::deque<Arrival> arrivals_;
  /// The slowest iteration and the releases, when all idle workers were last tried.
  std::pair<std::uint64_t, std::uint64_t> tried_at_;
  bool try_all_ = true;

  /// The recorder's round of the first iteration.
  std::size_t first_round_ = 0;
  std::uint64_t round_iteration_;
  std::size_t chunks_in_round_ = 0;
  Time round_start_ = 0;

  /// For each worker, how often another could not reach it although it went on pushing.
  std::map<WorkerId, int> complaints_;
  std::set<WorkerId> unreached_;
  bool warned_ = false;
};

}  // namespace firstk
