#pragma once

#include <map>
#include <optional>
#include <set>

#include "codes/gradient/tree_sum.h"
#include "worker/transfer/master_link.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// A worker's part in sums. It keeps a round's results, sends each slab of them to that slab's
/// owner, and adds up the slabs that it owns for the master. All calls throw WireError for what
/// makes no sense.
class SlabSums final : private PeerLinks::Channel {
 public:
  SlabSums(PeerLinks& peers, const MasterLink& master)
      : Channel(peers, sum_channel), peers_(peers), master_(master) {}

  /// Takes the result's block, unless too much is kept already. It then goes to the master.
  void keep(Result& result);
  /// As `keep` left them.
  [[nodiscard]] std::vector<Result> kept() const;
  /// Drops the kept results, unless they are of this round.
  void begin_round(std::optional<RoundId> round);

  void follow(SumOrder order);
  void add(WorkerId from, const SumSlab& slab);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] ExchangeStatus status() const;

 private:
  struct OwnSlab {
    TreeSum sum;
    /// Those that have sent all that they add.
    std::set<WorkerId> senders;
    std::map<WorkerId, std::uint64_t> early_ones;
    std::size_t peer_bytes = 0;
  };

  void on_parcel(WorkerId from, Parcel::Content content, Time now) override;
  /// Gives up any earlier sum. Returns false where this one has been given up.
  bool begin(std::uint64_t number, Cut cut);
  void take(WorkerId from, const SumSlab& slab);
  void send_total_if_whole(std::size_t index);
  void send_rows();
  void send_row(std::size_t row, const SumOrder& order, const TreeSum& addends);
  /// The number of owners where this worker is none.
  [[nodiscard]] std::size_t place_among(const std::vector<WorkerId>& owners) const;

  PeerLinks& peers_;
  const MasterLink& master_;
  std::optional<RoundId> round_;
  /// By their first unit and their span.
  std::map<std::pair<UnitId, std::size_t>, Result> kept_;

  std::uint64_t number_ = 0;
  Cut cut_;
  /// Slabs from peers may come before the order.
  std::optional<SumOrder> order_;
  TreeSum addends_;
  std::map<std::size_t, OwnSlab> own_slabs_;
  std::uint64_t early_orders_ = 0;
  std::size_t rows_sent_ = 0;
  /// The leading rows in which at least half of the senders have delivered this worker's slab.
  std::size_t rows_heard_ = 0;
};

}  // namespace firstk
