#pragma once

#include <set>

#include "worker/transfer/master_link.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// Dials the peers that the master names, and tells it which of those links work.
class Dialler final : private PeerLinks::Channel {
 public:
  Dialler(PeerLinks& peers, const MasterLink& master)
      : Channel(peers, dialling_channel), peers_(peers), master_(master) {}

  void follow(const Dial& order);
  /// Returns when to call it again if nothing happens.
  Time on_time(Time now);

 private:
  void on_parcel(WorkerId /*from*/, Parcel::Content /*content*/, Time /*now*/) override {}
  void on_peer_lost(WorkerId peer, const std::string& reason) override;

  PeerLinks& peers_;
  const MasterLink& master_;
  std::set<WorkerId> pending_;
  std::set<WorkerId> linked_;
  Dialled news_;
  Time news_due_ = never;
};

}  // namespace firstk
