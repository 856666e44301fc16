#include "master/data/data_distributor.h"

#include <algorithm>

#include "codes/rows/hosts.h"
#include "lib/base/fail.h"
#include "lib/base/fingerprint.h"
#include "lib/wire/secret.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

/// Each host goes by the first of its workers. Among several hosts, a worker that has not joined
/// yet counts as one more.
std::vector<std::size_t> hosts_of(const Membership& members) {
  std::map<std::string_view, std::size_t> numbers;
  std::vector<std::size_t> hosts;
  for (WorkerId worker = 0; worker < members.size(); ++worker) {
    const std::string& name = members.identity(worker).host;
    hosts.push_back(name.empty() ? worker : numbers.try_emplace(name, worker).first->second);
  }
  if (numbers.size() <= 1) std::ranges::fill(hosts, 0);
  return hosts;
}

}  // namespace

// A worker may still hold data under the numbers of an earlier master.
DataDistributor::DataDistributor(Membership& members, PeerDirectory& directory,
                                 const PeerMesh& mesh, const Settings& settings, Recorder& recorder)
    : members_(members),
      directory_(directory),
      mesh_(mesh),
      settings_(settings),
      recorder_(recorder),
      next_data_(fingerprint(random_token()) / 2) {}

DataId DataDistributor::place(DataRequest request, Time now) {
  if (request.may_follow_hosts && !request.owners.empty())
    request.placement.rename_workers(request.owners);
  if (request.may_follow_hosts)
    spread_over_hosts(request.placement, hosts_of(members_), settings_.seed);
  // Late confirmations must not be taken for those of the same data, placed again.
  const DataId id =
      request.key && keys_used_.insert(*request.key).second ? *request.key : next_data_++;
  PlacedData& placed = data_.try_emplace(id, id, std::move(request)).first->second;
  for (WorkerId worker = settings_.workers; worker < members_.size(); ++worker)
    placed.start_over(worker);
  try {
    require_room();
  } catch (const InputError&) {
    data_.erase(id);
    throw;
  }
  if (members_.size() != settings_.workers ||
      members_.count(Membership::Presence::present) != members_.size()) {
    outdated_.insert(id);
  }
  for (auto& [other, held] : data_) {
    if (!held.is_reinforced()) continue;
    outdated_.insert(other);
    settle(other, now);
  }
  claim_holdings();
  return id;
}

void DataDistributor::drop(DataId id) {
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    members_.withdraw(worker, {Topic::Kind::data, id});
    if (!members_.abandoned()) members_.send(worker, Drop{id}, {});
  }
  data_.erase(id);
  outdated_.erase(id);
  load_errors_.erase(id);
}

PlacedData& DataDistributor::prepare_round(DataId id, Time now) {
  shards_.clear();
  PlacedData& placed = data(id);
  placed.shipping().start_background(now);
  settle(id, now);
  return placed;
}

void DataDistributor::settle(DataId id, Time now) {
  PlacedData& placed = data(id);
  adapt();
  const PlacedData::Settled settled = placed.settle();
  std::map<WorkerId, Drop> drops;
  for (const UnitId unit : settled.retired) {
    drops.try_emplace(placed.placement().units[unit].worker, Drop{id})
        .first->second.units.push_back(unit);
  }
  for (const auto& [worker, message] : drops) members_.send(worker, message, {});
  if (settled.healed) {
    for (const WorkerId worker : std::exchange(unhealed_, {})) {
      recorder_.add_event("healed", worker, "others now hold its data", now);
      settings_.log(LogLevel::detail, fmt::format("others now hold the data of worker {}", worker));
    }
  }
}

void DataDistributor::hurry(DataId id, std::span<const UnitId> units) {
  for (const UnitId unit : units) data(id).shipping().hurry(unit);
}

void DataDistributor::on_joined(WorkerId worker, bool fresh) {
  unhealed_.erase(worker);
  for (auto& [id, placed] : data_) {
    fresh ? placed.start_over(worker) : placed.shipping().wake(worker);
    outdated_.insert(id);
  }
  if (!fresh) return;
  unclaimed_.erase(worker);
  inventories_due_.erase(worker);
  if (members_.identity(worker).has_inventory) inventories_due_.insert(worker);
}

void DataDistributor::on_lost(WorkerId worker) {
  unhealed_.insert(worker);
  for (auto& [id, placed] : data_) {
    placed.shipping().on_lost(worker);
    outdated_.insert(id);
  }
}

void DataDistributor::on_stored(WorkerId worker, DataId id, Time now) {
  if (data_.contains(id)) data(id).shipping().on_stored(worker, now);
}

void DataDistributor::on_fetched(WorkerId worker, const Fetched& fetched) {
  if (!data_.contains(fetched.data)) return;
  const auto [bytes, moved] =
      data(fetched.data).shipping().on_fetched(worker, {fetched.unit, fetched.piece});
  recorder_.fetched_panel(worker, bytes, moved);
}

void DataDistributor::on_loaded(WorkerId worker, const Loaded& loaded, Time now) {
  recorder_.passed_between_workers(loaded.peer_bytes);
  if (loaded.error.empty()) return on_stored(worker, loaded.data, now);
  if (data_.contains(loaded.data))
    load_errors_.try_emplace(loaded.data, members_.locate(worker, loaded.error));
}

void DataDistributor::require_readable_inputs() const {
  if (!load_errors_.empty()) throw InputError(load_errors_.begin()->second);
}

void DataDistributor::on_link_news() {
  for (auto& [id, placed] : data_) placed.shipping().on_link_news();
}

void DataDistributor::on_inventory(WorkerId worker, Inventory inventory) {
  if (inventories_due_.erase(worker) == 0) throw WireError("it sent an inventory unasked");
  unclaimed_[worker] = std::move(inventory.holdings);
  if (recorder_.rounds() == 0) {
    shards_.insert(shards_.end(), inventory.shards.begin(), inventory.shards.end());
  }
  if (!data_.empty()) claim_holdings();
  for (auto& [id, placed] : data_) placed.shipping().wake(worker);
}

Time DataDistributor::on_time(Time now) {
  adapt();
  for (auto& [id, placed] : data_) placed.shipping().give_up_on_peers(now);
  if (holds_ == 0) send_panels(now);
  Time due = never;
  for (auto& [id, placed] : data_) {
    due = std::min(due, placed.shipping().patience_ends());
    if (holds_ == 0) due = std::min(due, placed.shipping().delivery_due(now));
  }
  return due;
}

bool DataDistributor::is_open(WorkerId worker) const {
  return worker < members_.size() && members_.present(worker) && !inventories_due_.contains(worker);
}

// Workers that the mesh does not link dial each other when they have something to fetch.
Prospect DataDistributor::link(WorkerId holder, WorkerId receiver) {
  // A worker on the master's machine has no other link than the master's.
  if (!mesh_.is_remote(holder) && mesh_.is_remote(receiver)) return Prospect::none;
  const Peer* first = directory_.find(holder);
  const Peer* second = directory_.find(receiver);
  if (first == nullptr || second == nullptr) return Prospect::awaits_link;
  if (first->port == 0 || second->port == 0 || mesh_.has_failed(holder, receiver))
    return Prospect::none;
  return mesh_.is_dialling(holder, receiver) ? Prospect::awaits_link : Prospect::ready;
}

void DataDistributor::require_room() const {
  const std::vector<double> bytes = members_.memory();
  for (WorkerId worker = 0; worker < bytes.size(); ++worker) {
    double needed = 0;
    for (const auto& [id, each] : data_) needed += each.bytes_for(worker, !each.is_reinforced());
    if (bytes[worker] == 0 || needed <= bytes[worker]) continue;
    fail<InputError>(
        "{} would need {} for this job, and has {}; use more machines, more memory or a lower "
        "@tolerate",
        members_.describe({&worker, 1}), describe_bytes(needed), describe_bytes(bytes[worker]));
  }
}

void DataDistributor::claim_holdings() {
  for (const auto& [worker, holdings] : std::exchange(unclaimed_, {})) {
    for (const Holding& holding : holdings) {
      Drop unwanted{holding.data};
      if (data_.contains(holding.data)) {
        unwanted.units = data(holding.data).adopt(worker, holding.units);
        if (unwanted.units.empty()) continue;
      }
      members_.send(worker, unwanted, {});
    }
  }
}

// Before its first round, data is still on its way to the workers that it was planned for.
void DataDistributor::adapt() {
  if (members_.count(Membership::Presence::present) == 0) return;
  std::erase_if(outdated_, [&](DataId id) {
    if (!data(id).shipping().in_use()) return false;
    data(id).adapt_to(members_.memory(), free_memory(id), hosts_of(members_));
    return true;
  });
}

// Half of what was free is left to other programs.
std::vector<double> DataDistributor::free_memory(DataId id) const {
  std::vector<double> bytes = members_.memory();
  for (WorkerId worker = 0; worker < bytes.size(); ++worker) {
    if (bytes[worker] == 0) continue;
    const double part = members_.identity(worker).free_part;
    bytes[worker] *= part > 0 ? std::min(part, 1.0) / 2 : 0;
    for (const auto& [other, placed] : data_)
      bytes[worker] -= other == id ? 0 : placed.bytes_for(worker);
  }
  return bytes;
}

bool DataDistributor::has_room_to_double(DataId id) const {
  const std::vector<double> half = free_memory(id);
  for (WorkerId worker = 0; worker < half.size(); ++worker) {
    if (members_.present(worker) && data_.at(id).bytes_for(worker) > half[worker]) return false;
  }
  return true;
}

// Coding a panel takes time, so each call does a bounded part and the next goes on from there.
void DataDistributor::send_panels(Time now) {
  constexpr std::size_t bytes_per_turn = std::size_t{2} << 20U;
  for (auto& [id, placed] : data_) {
    for (std::size_t bytes = 0; bytes < bytes_per_turn;) {
      std::optional<Shipping::Delivery> next = placed.shipping().next_delivery(*this, now);
      if (!next) break;
      if (!std::holds_alternative<Fetch>(next->message)) {
        bytes += next->bytes;
        recorder_.sent_panel(next->worker, next->bytes);
      }
      members_.send(next->worker, next->message, {Topic::Kind::data, id});
    }
  }
}

}  // namespace firstk
