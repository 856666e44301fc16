#pragma once

#include "master/exchange/early_addends.h"
#include "master/exchange/exchange.h"

namespace firstk {

/// Has the workers add up the results that they have kept, so that one vector reaches the master.
/// Each sender cuts its addends into slabs, and each slab's owner adds them in the fixed tree. The
/// master sends in the same way what has come to it directly.
///
/// It fails where a worker that it needs is lost or blamed. The round then starts again.
class Summation final : public Exchange {
 public:
  /// `parts` lacks the plan's early addends.
  Summation(Master& master, SumDecoder::Parts parts, SumPlan plan, Time now);

  /// Empty where it has failed.
  [[nodiscard]] std::optional<Block> total() const;

 private:
  bool take(WorkerId from, Message& message, Time now) override;
  [[nodiscard]] bool needs(WorkerId worker) const override {
    return vectors_.contains(worker) || due_.contains(worker);
  }
  [[nodiscard]] std::set<WorkerId> senders_of(const ExchangeStatus& status) const override {
    return {status.lacking.begin(), status.lacking.end()};
  }
  [[nodiscard]] double allowance(WorkerId worker) const override;
  void do_without(const std::set<WorkerId>& /*workers*/, Time /*now*/) override {
    awaited().clear();
  }

  std::vector<WorkerId> owners_;
  Cut cut_;
  /// How many vectors each sender has, and how many each owner receives.
  std::map<WorkerId, double> vectors_;
  double vectors_to_an_owner_ = 1;
  /// A generous estimate of how long all those vectors would take to reach the master.
  Seconds by_master_ = 0;
  Buffer total_;
  /// The slabs that each owner has yet to deliver.
  std::map<WorkerId, std::set<std::size_t>> due_;
};

}  // namespace firstk
