#pragma once

#include "master/session.h"

namespace firstk {

/// What a sum and its early addends must agree on.
struct SumPlan {
  /// Draws a new number. Each byte counts `scale` times: see Magnification.
  SumPlan(Master& master, std::vector<WorkerId> slab_owners, const SumDecoder& decoder,
          double scale);

  std::uint64_t number;
  std::vector<WorkerId> owners;
  /// What a vector counts as.
  double bytes;
  Cut cut;
};

/// How many vectors a sender makes of these, since it adds those that are neighbours in the tree.
std::size_t vectors_in(const std::vector<Addend>& addends);

/// A worker that computes another's chunks has more than one vector for the sum. This has it send
/// those that are ready to the owners while it still computes, so that only its last one takes time
/// after the round. It lives for one round, whose decoder has fixed leaves.
class EarlyAddends final : public Driver {
 public:
  EarlyAddends(Master& master, std::vector<WorkerId> owners, const SumDecoder& decoder,
               double scale);
  EarlyAddends(const EarlyAddends&) = delete;
  EarlyAddends& operator=(const EarlyAddends&) = delete;
  ~EarlyAddends() override { master_.detach(*this); }

  /// Takes the addends that have been sent out of `parts`, and returns the sum that has them. It
  /// does neither where any of them no longer counts, or one of its owners is not among these.
  std::optional<SumPlan> resume(SumDecoder::Parts& parts, const std::vector<WorkerId>& owners);

  void on_message(WorkerId /*from*/, Message& /*message*/, Time /*now*/) override {}
  void on_lost(WorkerId /*worker*/, Time /*now*/) override {}
  Time on_time(Time now) override;

 private:
  [[nodiscard]] bool is_keeper(WorkerId worker) const { return master_.rounds().is_keeper(worker); }
  [[nodiscard]] std::vector<Addend> ready_addends(WorkerId worker, const RoundState& state) const;
  void send(WorkerId worker, std::vector<Addend> addends, const RoundState& state, Time now);

  Master& master_;
  std::vector<WorkerId> owners_;
  const SumDecoder& decoder_;
  double scale_;
  std::optional<SumPlan> plan_;
  std::map<WorkerId, std::vector<Addend>> sent_;
  /// When each worker had last been heard, its last unit and the length of its queue, at the latest
  /// look.
  std::map<WorkerId, std::tuple<Time, UnitId, std::size_t>> seen_;
};

}  // namespace firstk
