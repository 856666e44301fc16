#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <set>
#include "master/drivers/round/round.h"

namespace firstk {

/// Hears of a round, and of the replies that come after it, until another round starts or the data
/// is dropped.
struct RoundListener {
  std::function<void(WorkerId, const Reply&, Time)> on_reply;
  std::function<void(Time)> on_end;
};

/// What a job asks of one round.
struct RoundRequest {
  /// Goes to every worker.
  Block operand;
  /// Set where each symbol has an operand of its own.
  std::function<Block(std::size_t symbol)> operand_of;
  // See WorkOrder. A schedule may change the workload: see RoundState::start_again.
  Packed workload;
  bool report_progress = false;

  /// The useful flops in a needed result, for each stored value of its panel. Where that is not
  /// known beforehand, the results that the round uses in the end share `useful_flops`.
  std::optional<double> flops_per_entry;
  /// What one machine would need for the whole round.
  double useful_flops = 0;

  std::unique_ptr<Schedule> schedule;
  PartialResultPolicy partial;
  /// Must outlive the round.
  Decoder* decoder = nullptr;
  std::optional<RoundListener> listener;

  /// A check is no step of the job. It has no pace and no injected slowness, and the report leaves
  /// it out of its rounds and speeds.
  bool is_check = false;
  /// Whether each stripe needs all its plain panels, even where Stripe::enough says fewer.
  bool needs_every_panel = false;
  /// These workers get no work, unless no other is left.
  std::set<WorkerId> excluded;

  /// How the operand and the results travel. A job leaves this to RoutedRound.
  struct Routing {
    /// Above 0 where the last round starts again.
    std::uint64_t attempt = 0;
    /// The workers that already have the operand, from the broadcast of this number.
    std::uint64_t broadcast = 0;
    std::set<WorkerId> holders;
    /// The workers that keep their results for a sum.
    std::set<WorkerId> keepers;
    /// The units whose results were kept in the last try.
    std::vector<UnitId> kept;
    /// Workers that are left out, unless the others stall.
    std::set<WorkerId> reserve;
    /// Whether results may leave for the sum before the round has ended.
    bool sends_early = false;
    /// See RoundState.
    Seconds cost_of_help = 0;
  };
  Routing routing;
};

}  // namespace firstk
