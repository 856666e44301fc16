#pragma once

#include <deque>

#include "master/exchange/exchange.h"

namespace firstk {

/// Sends an operand to a route's members, and each of its bytes only once. The master gives each
/// slab to an owner, who passes it on to the rest. An owner gets its next slab when it has
/// confirmed an earlier one, so quicker links carry more. The slabs of an owner that is lost or
/// blamed go to others. A latecomer that wakes in the first half gets the earlier slabs too.
class Broadcast final : public Exchange {
 public:
  /// Each byte counts `scale` times: see Magnification.
  Broadcast(Master& master, Route route, const Block& operand, double scale, Time now);

  /// The workers that have the whole operand, and have not been lost since.
  [[nodiscard]] const std::set<WorkerId>& holders() const { return holders_; }

  void on_lost(WorkerId worker, Time now) override;

 private:
  bool take(WorkerId from, Message& message, Time now) override;
  [[nodiscard]] bool needs(WorkerId worker) const override;
  [[nodiscard]] std::set<WorkerId> senders_of(const ExchangeStatus& status) const override;
  void do_without(const std::set<WorkerId>& workers, Time now) override;

  void take_in(WorkerId latecomer, Time now);
  void name_receivers();
  void hand_out(Time now);
  [[nodiscard]] OperandSlab slab(std::size_t index) const;
  void learn(Time now);

  /// The operand's wire form.
  std::vector<Bytes> pieces_;
  double scale_;
  Cut cut_;
  double row_bytes_ = 0;
  std::size_t members_;
  /// When each owner was sent the slabs that it has not yet confirmed.
  std::map<WorkerId, std::deque<Time>> owners_;
  std::deque<std::size_t> unsent_;
  std::vector<WorkerId> owner_of_;
  std::set<WorkerId> holders_;
  std::set<WorkerId> latecomers_;
  std::size_t bytes_sent_ = 0;
  Time last_confirmed_ = 0;
  bool is_disturbed_ = false;
};

}  // namespace firstk
