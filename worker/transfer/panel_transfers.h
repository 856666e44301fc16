#pragma once

#include <set>

#include "worker/store/panel_store.h"
#include "worker/transfer/master_link.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// Fetches panels from peers, and serves the peers that fetch from this worker. A transfer goes on
/// whatever tasks come and go. One that fails needs no report, since the master waits for it only a
/// while, and then sends the panel itself.
class PanelTransfers final : private PeerLinks::Channel {
 public:
  PanelTransfers(PeerLinks& peers, PanelStore& store, const MasterLink& master)
      : Channel(peers, panel_channel), peers_(peers), store_(store), master_(master) {}

  void fetch(const Fetch& order);
  /// The master has sent this unit itself, or has dropped the data, so a late answer is ignored.
  void cancel(DataId data, std::optional<UnitId> unit = {});

 private:
  void on_parcel(WorkerId from, Parcel::Content content, Time now) override;

  PeerLinks& peers_;
  PanelStore& store_;
  const MasterLink& master_;
  std::set<std::pair<DataId, UnitId>> awaited_;
};

}  // namespace firstk
