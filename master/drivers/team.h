#pragma once

#include <cstdint>
#include <map>

#include "lib/model/optimizer_spec.h"
#include "master/drivers/owners.h"
#include "master/drivers/relayed_links.h"
#include "master/session.h"

namespace firstk {

/// Has the workers run an optimiser among themselves, a run of steps at a time. The master keeps
/// only the state after each run, from which it forms a new team when a worker comes or goes,
/// or a link between two fails.
class Team final : private Driver {
 public:
  struct Job {
    /// In which each unit is one chunk.
    DataId data = 0;
    std::string allreduce;
    /// See form_groups.
    std::size_t group_size = 0;
    OptimizerSpec optimizer;
  };

  /// `state` must outlive the team, and changes only in `advance`.
  Team(Session& session, Job job, TeamState& state);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() override;

  /// Takes from 1 to `most` steps, and returns the objective at the start of each.
  std::vector<double> advance(std::uint64_t most);

 private:
  enum class Phase : std::uint8_t { scattered, forming, formed, running, reported };

  void on_message(WorkerId from, Message& message, Time now) override;
  void on_lost(WorkerId worker, Time now) override;
  void on_change() override { changed_ = true; }
  Time on_time(Time now) override;

  void on_report(WorkerId from, StepsDone report, Time now);
  void on_unreachable(WorkerId from, const Unreachable& failure);
  void review(Time now);
  void form();
  void start_steps();
  void record(Time start, Time end);
  [[nodiscard]] bool is_member(WorkerId worker) const {
    return phase_ != Phase::scattered && worker < owners_.units.size() &&
           !owners_.units[worker].empty();
  }

  Session& session_;
  /// Used only under the lock, which the events bring with them.
  Master& master_;
  Job job_;
  TeamState& state_;

  Phase phase_ = Phase::scattered;
  std::uint64_t number_ = 0;
  Owners owners_;
  /// By rank.
  std::vector<WorkerId> members_;
  /// Whether a member has been lost since the team formed.
  bool spoilt_ = false;
  bool changed_ = true;
  Time next_review_ = -never;

  /// 0 while the caller is not waiting for steps.
  std::uint64_t wanted_steps_ = 0;
  static constexpr std::uint64_t fewest_steps = 4;
  std::uint64_t steps_per_run_ = fewest_steps;
  std::map<WorkerId, StepsDone> reports_;

  /// How many teams a failed link between living members has broken up since the last run.
  int broken_teams_ = 0;
  RelayedLinks relayed_links_;
};

}  // namespace firstk
