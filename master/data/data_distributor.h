#pragma once

#include <map>
#include <set>
#include <vector>

#include "master/data/placed_data.h"
#include "master/drivers/peer_directory.h"
#include "master/membership/membership.h"

namespace firstk {

/// Keeps the workers supplied with the placed data as they come and go.
class DataDistributor {
 public:
  DataDistributor(Membership& members, PeerDirectory& directory, const Settings& settings,
                  Recorder& recorder);

  /// Sending goes on in the background, also during rounds. Throws InputError where a worker that
  /// is present has too little memory.
  DataId place(DataRequest request, Time now);
  [[nodiscard]] PlacedData& data(DataId id) { return data_.at(id); }
  /// Afterwards nothing refers to the input any more.
  void drop(DataId id);

  /// Puts to use what has been sent since the workers last changed.
  PlacedData& prepare_round(DataId id, Time now);
  void hurry(DataId id, std::span<const UnitId> units);
  /// See PlacedData.
  void observe(DataId id, std::span<const Effort> efforts, Seconds seconds) {
    if (data(id).observe(efforts, seconds)) outdated_.insert(id);
  }
  /// While it is held, no panel is sent.
  void hold(bool is_held) { is_held_ = is_held; }

  void on_joined(WorkerId worker, bool fresh);
  void on_lost(WorkerId worker);
  void on_stored(WorkerId worker, DataId id, Time now);
  void on_fetched(WorkerId worker, const Fetched& fetched);
  void on_inventory(WorkerId worker, Inventory inventory);
  /// Returns when to call it again if nothing happens.
  Time on_time(Time now);

  /// Workers that have yet to say what they kept from an earlier link.
  [[nodiscard]] const std::set<WorkerId>& inventories_due() const { return inventories_due_; }
  /// The shards of checkpoints that they brought, until the first round.
  [[nodiscard]] const std::vector<Shard>& shards() const { return shards_; }

 private:
  void require_room(const PlacedData& placed) const;
  void claim_holdings();
  void adapt();
  void settle(DataId id, Time now);
  [[nodiscard]] std::vector<double> free_memory(DataId id) const;
  void send_panels(Time now);

  Membership& members_;
  PeerDirectory& directory_;
  const Settings& settings_;
  Recorder& recorder_;
  std::map<DataId, PlacedData> data_;
  DataId next_data_;
  bool is_held_ = false;
  std::set<DataId> keys_used_;
  /// Data that was placed before the workers, or their lasting speeds, last changed.
  std::set<DataId> outdated_;
  std::set<WorkerId> unhealed_;
  std::set<WorkerId> inventories_due_;
  std::map<WorkerId, std::vector<Holding>> unclaimed_;
  std::vector<Shard> shards_;
};

}  // namespace firstk
