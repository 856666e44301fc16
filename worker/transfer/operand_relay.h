#pragma once

#include "worker/transfer/master_link.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// A worker's part in broadcasts: it collects the slabs of the latest operand, and passes those
/// that come from the master on to its peers. All calls throw WireError for what makes no sense.
class OperandRelay final : private PeerLinks::Channel {
 public:
  OperandRelay(PeerLinks& peers, const MasterLink& master)
      : Channel(peers, operand_channel), peers_(peers), master_(master) {}

  void follow(PassOn order);
  void pass_on(const OperandSlab& slab);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] ExchangeStatus status() const;
  [[nodiscard]] Block operand(std::uint64_t number) const;
  /// Frees the operand's memory.
  void forget();

 private:
  void on_parcel(WorkerId from, Parcel::Content content, Time now) override;
  /// Gives up any earlier broadcast. Returns false where this one has been given up.
  bool begin(std::uint64_t number);
  void take(const OperandSlab& slab);

  PeerLinks& peers_;
  const MasterLink& master_;
  std::uint64_t number_ = 0;
  bool is_forgotten_ = true;
  std::vector<WorkerId> receivers_;
  Cut cut_;
  Buffer operand_;
  /// Empty until the first slab has come.
  std::vector<bool> has_slab_;
  std::size_t slabs_left_ = 0;
};

}  // namespace firstk
