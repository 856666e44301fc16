#pragma once

#include <map>
#include <set>
#include <vector>

#include "master/data/placed_data.h"
#include "master/exchange/peer_mesh.h"

namespace firstk {

/// Keeps the workers supplied with the placed data as they come and go.
class DataDistributor final : private PeerView {
 public:
  /// No panel is sent while one of these exists.
  class Hold {
   public:
    explicit Hold(DataDistributor& distributor) : holds_(distributor.holds_) { ++holds_; }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { --holds_; }

   private:
    int& holds_;
  };

  DataDistributor(Membership& members, PeerDirectory& directory, const PeerMesh& mesh,
                  const Settings& settings, Recorder& recorder);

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

  void on_joined(WorkerId worker, bool fresh);
  void on_lost(WorkerId worker);
  void on_stored(WorkerId worker, DataId id, Time now);
  void on_fetched(WorkerId worker, const Fetched& fetched);
  void on_loaded(WorkerId worker, const Loaded& loaded, Time now);
  /// Throws InputError where a worker could not read rows of data that is still placed.
  void require_readable_inputs() const;
  void on_inventory(WorkerId worker, Inventory inventory);
  /// A port has opened, or a link between workers has come up or failed.
  void on_link_news();
  /// Returns when to call it again if nothing happens.
  Time on_time(Time now);

  /// Workers that have yet to say what they kept from an earlier link.
  [[nodiscard]] const std::set<WorkerId>& inventories_due() const { return inventories_due_; }
  /// The shards of checkpoints that they brought, until the first round.
  [[nodiscard]] const std::vector<Shard>& shards() const { return shards_; }
  /// Whether each worker's free memory would take its part of the data twice.
  [[nodiscard]] bool has_room_to_double(DataId id) const;

 private:
  [[nodiscard]] bool is_open(WorkerId worker) const override;
  Prospect link(WorkerId holder, WorkerId receiver) override;
  Peer address(WorkerId worker) override { return *directory_.find(worker); }

  void require_room() const;
  void claim_holdings();
  void adapt();
  void settle(DataId id, Time now);
  [[nodiscard]] std::vector<double> free_memory(DataId id) const;
  void send_panels(Time now);

  Membership& members_;
  PeerDirectory& directory_;
  const PeerMesh& mesh_;
  const Settings& settings_;
  Recorder& recorder_;
  std::map<DataId, PlacedData> data_;
  DataId next_data_;
  int holds_ = 0;
  std::set<DataId> keys_used_;
  /// Data that was placed before the workers, or their lasting speeds, last changed.
  std::set<DataId> outdated_;
  std::set<WorkerId> unhealed_;
  std::set<WorkerId> inventories_due_;
  std::map<WorkerId, std::vector<Holding>> unclaimed_;
  std::vector<Shard> shards_;
  std::map<DataId, std::string> load_errors_;
};

}  // namespace firstk
