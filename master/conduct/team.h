#pragma once

#include <cstdint>
#include <map>

#include "master/conduct/detours.h"
#include "master/conduct/owners.h"
#include "master/session.h"

namespace firstk {

/// Has the workers run an optimiser among themselves, a stint of steps at a time. The master keeps
/// only the state after each stint, from which it forms a new team when a worker comes or goes,
/// or a link between two fails.
class Team final : private Conductor {
 public:
  struct Job {
    /// In which each unit is one chunk.
    DataId data = 0;
    std::string allreduce;
    /// See form_groups.
    std::size_t group_size = 0;
    Recipe recipe;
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

  void on_message(WorkerId from, Message message, Time now) override;
  void on_lost(WorkerId worker) override;
  void on_change() override { changed_ = true; }
  Time on_time(Time now) override;

  void on_report(WorkerId from, StintDone report, Time now);
  void on_unreachable(WorkerId from, const Unreachable& failure);
  void on_relay(WorkerId from, Relay relay);
  void review(Time now);
  void enlist();
  void start_stint();
  void record(Time start, Time end);
  [[nodiscard]] bool is_member(WorkerId worker) const {
    return phase_ != Phase::scattered && worker < owners_.units.size() &&
           !owners_.units[worker].empty();
  }

  Session& session_;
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

  /// 0 while the caller is not waiting for a stint.
  std::uint64_t wanted_steps_ = 0;
  static constexpr std::uint64_t fewest_steps = 4;
  std::uint64_t stint_length_ = fewest_steps;
  std::map<WorkerId, StintDone> reports_;

  /// Teams since the last stint that a link between two living members broke up.
  int broken_teams_ = 0;
  Detours detours_;
};

}  // namespace firstk
