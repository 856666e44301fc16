#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "master/drivers/round/schedule.h"
#include "master/jobs/polynomial/split_chooser.h"

namespace firstk {

/// Decides which code a matrix's rounds run under, from round to round and within one.
class Recoder {
 public:
  /// Called when the code has changed, with the old one.
  using OnChange =
      std::function<void(const PolynomialCode& old, const RoundState& state, Time now)>;

  Recoder(const PolynomialCode& first, std::size_t workers, Shape share);

  [[nodiscard]] const PolynomialCode& code() const { return code_; }
  [[nodiscard]] bool automatic() const { return !wanted_; }

  /// Without a split, the speeds choose. Too few workers for a split make it fall back.
  void want(std::optional<Split> split) { wanted_ = split; }

  void rule_out(const std::function<bool(Split)>& unusable) { chooser_.rule_out(unusable); }

  /// The schedule of the next round. The recoder must outlive it.
  std::unique_ptr<Schedule> schedule(std::size_t operand_columns, std::size_t rounds_after,
                                     OnChange on_change);
  void hear(WorkerId worker, const Reply& reply, Time now) { watch_.hear(worker, reply, now); }
  void end_round(Time now);

 private:
  class RoundSchedule;

  PolynomialCode code_;
  std::optional<Split> wanted_;
  SpeedWatch watch_;
  SplitChooser chooser_;
};

}  // namespace firstk
