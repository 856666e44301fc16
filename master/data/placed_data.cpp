#include "master/data/placed_data.h"

#include <algorithm>

#include "codes/rows/adapt.h"
#include "lib/base/invariant.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

// The bytes that may be unconfirmed: to one worker, and to all together.
constexpr std::size_t one_window = std::size_t{4} << 20U;
constexpr std::size_t all_windows = std::size_t{64} << 20U;
constexpr double background_part_of_speed = 0.2;
constexpr Seconds assumed_per_byte = 1e-8;

}  // namespace

PlacedData::PlacedData(DataId id, DataRequest request, Time now)
    : id_(id), request_(std::move(request)), original_(placement().units), start_(now) {
  for (WorkerId worker = 0; worker < placement().workers(); ++worker) start_over(worker);
}

double PlacedData::bytes_for(WorkerId worker, bool with_later_copies) const {
  double bytes = request_.other_bytes;
  for (const UnitId id : request_.placement.held[worker]) {
    if (unit(id).retired || (id >= original_.size() && !with_later_copies)) continue;
    bytes += request_.bytes_per_entry * static_cast<double>(unit(id).entries);
  }
  return bytes;
}

void PlacedData::start_over(WorkerId worker) {
  grow(worker + 1);
  Feed& feed = feeds_[worker] = {};
  for (const UnitId id : placement().held[worker]) {
    pieces_[id] = {};
    fetching_.erase(id);
    if (unit(id).retired) continue;
    // Rounds that are under way need not wait for it.
    placement().units[id].incoming = in_use();
    feed.rest.push_back(id);
  }
  std::stable_partition(feed.rest.begin(), feed.rest.end(),
                        [&](UnitId id) { return !unit(id).spare; });
  rates_[worker] = 0;
  wake(worker);
}

std::vector<UnitId> PlacedData::adopt(WorkerId worker, std::span<const UnitId> units) {
  std::vector<UnitId> foreign;
  for (const UnitId id : units) {
    if (id >= original_.size() || unit(id).worker != worker) {
      foreign.push_back(id);
    } else {
      pieces_[id] = {unit(id).pieces, unit(id).pieces};
      placement().units[id].incoming = false;
    }
  }
  return foreign;
}

void PlacedData::hurry(UnitId id) {
  grow(0);
  if (fetching_.contains(id))
    recall_fetches([&](UnitId each, const Fetching&) { return each == id; });
  if (pieces_[id].sent == unit(id).pieces) return;
  std::deque<UnitId>& urgent = feeds_[unit(id).worker].urgent;
  if (std::find(urgent.begin(), urgent.end(), id) == urgent.end()) urgent.push_back(id);
  wake(unit(id).worker);
}

bool PlacedData::observe(std::span<const Effort> efforts, Seconds seconds) {
  if (!request_.may_add_copies) return false;
  double entries = 0;
  for (const Unit& held : original_) entries += held.spare ? 0 : static_cast<double>(held.entries);
  return stragglers_.observe(
      efforts, seconds, time_to_send(static_cast<std::size_t>(entries * request_.bytes_per_entry)));
}

void PlacedData::adapt_to(std::span<const double> memory, std::span<const double> free_memory) {
  grow(memory.size());
  const auto room_in = [&](std::span<const double> each) {
    std::vector<std::size_t> room;
    for (const double bytes : each) {
      const double entries = (bytes - request_.other_bytes) / request_.bytes_per_entry;
      room.push_back(bytes == 0 ? 0 : static_cast<std::size_t>(std::clamp(entries, 1.0, 1e18)));
    }
    return room;
  };
  const std::vector<std::size_t> room = room_in(memory);
  Reinforcement more{stragglers_.speeds(), room_in(free_memory)};
  if (!more.speeds.empty()) more.speeds.resize(room.size(), 1);
  recall_fetches([&](UnitId id, const Fetching& fetch) {
    return room[fetch.holder] == 0 || room[unit(id).worker] == 0;
  });
  target_.clear();
  const auto absent = [&](const Unit& held) { return room[held.worker] == 0; };
  healing_ = false;
  for (Unit wanted : adapt(original_, placement(), room, more)) {
    const bool spare = std::exchange(wanted.spare, true);
    wanted.retired = true;
    const std::optional<UnitId> known = placement().find(wanted, wanted.worker);
    const UnitId id = known ? *known : placement().add(wanted);
    Unit& held = placement().units[id];
    if (std::exchange(held.retired, false)) {
      held.incoming = true;
      feeds_[held.worker].rest.push_back(id);
      wake(held.worker);
    }
    healing_ = healing_ || id >= original_.size();
    target_.emplace_back(id, spare);
  }
  healing_ = healing_ && std::any_of(original_.begin(), original_.end(), absent);
  grow(0);
}

PlacedData::Settled PlacedData::settle() {
  const auto ready = [&](const auto& wanted) { return !unit(wanted.first).incoming; };
  if (target_.empty() || !std::all_of(target_.begin(), target_.end(), ready)) return {};
  std::vector<bool> wanted(placement().units.size());
  for (const auto& [id, spare] : std::exchange(target_, {})) {
    wanted[id] = true;
    placement().units[id].spare = spare;
  }
  Settled settled{healing_};
  for (UnitId id = original_.size(); id < wanted.size(); ++id) {
    Unit& held = placement().units[id];
    if (wanted[id] || held.retired) continue;
    held.spare = true;
    // A unit with pieces in flight is kept, since the worker has yet to confirm them.
    if (pieces(id).sent != pieces(id).stored) continue;
    held.retired = true;
    held.incoming = false;
    pieces_[id] = {};
    settled.retired.push_back(id);
  }
  return settled;
}

std::optional<PlacedData::Delivery> PlacedData::next_delivery(
    const std::function<bool(WorkerId)>& open, const FindPeer& find_peer, Time now) {
  while (now >= delivery_due(now)) {
    const bool background_turn = !held_back_.empty() && now >= background_due_;
    const WorkerId worker = (background_turn ? held_back_ : ready_).take();
    if (!open(worker)) continue;
    if (std::optional<Delivery> delivery = next_for(worker, find_peer, now)) {
      wake(worker);
      return delivery;
    }
  }
  return std::nullopt;
}

std::optional<PlacedData::Delivery> PlacedData::next_for(WorkerId worker, const FindPeer& find_peer,
                                                         Time now) {
  Feed& feed = feeds_[worker];
  const auto done = [&](UnitId id) {
    return unit(id).retired || pieces_[id].sent == unit(id).pieces;
  };
  // A fetch costs the master's link nothing, so it needs no room there.
  while (!feed.fetchable.empty()) {
    const UnitId id = feed.fetchable.front();
    feed.fetchable.pop_front();
    if (done(id)) continue;
    if (std::optional<Delivery> fetch = try_to_fetch(id, find_peer, now)) return fetch;
  }
  if (feed.bytes_on_the_way >= std::min(one_window, all_windows / feeds_.size()))
    return std::nullopt;
  for (std::deque<UnitId>* queue : {&feed.urgent, &feed.rest}) {
    while (!queue->empty() && done(queue->front())) queue->pop_front();
    if (queue->empty()) continue;
    const UnitId id = queue->front();
    const bool background = queue == &feed.rest && in_background(id);
    if (background && now < background_due_) {
      held_back_.add(worker);
      break;
    }
    std::optional<Delivery> delivery = background ? try_to_fetch(id, find_peer, now) : std::nullopt;
    if (!delivery) delivery = send_piece(id);
    if (background)
      background_due_ = now + (time_to_send(delivery->bytes) / background_part_of_speed);
    return delivery;
  }
  return std::nullopt;
}

PlacedData::Delivery PlacedData::send_piece(UnitId id) {
  Panel panel = request_.make_panel(unit(id), pieces_[id].sent);
  ++pieces_[id].sent;
  panel.data = id_;
  panel.unit = id;
  panel.pieces = unit(id).pieces;
  panel.lasting = id < original_.size();
  const std::size_t bytes = panel.block.bytes();
  Feed& feed = feeds_[unit(id).worker];
  feed.on_the_way.push_back({id, bytes});
  feed.bytes_on_the_way += bytes;
  return {unit(id).worker, std::move(panel), bytes};
}

bool PlacedData::is_fetched_copy(UnitId id) const {
  return request_.fetches_copies && id < original_.size() &&
         request_.placement.is_spare_copy(original_[id]);
}

std::optional<PlacedData::Delivery> PlacedData::try_to_fetch(UnitId id, const FindPeer& find_peer,
                                                             Time now) {
  const Unit& wanted = unit(id);
  const bool is_original = id < original_.size();
  const bool may_fetch = is_original ? is_fetched_copy(id) : request_.may_fetch;
  if (!may_fetch || has_given_up_fetching_ || wanted.pieces != 1) return std::nullopt;
  for (const UnitId copy : placement().stripes[wanted.stripe].units) {
    if (unit(copy).symbol != wanted.symbol || !arrived(copy)) continue;
    const Peer* holder = find_peer(unit(copy).worker);
    const Peer* receiver = holder != nullptr ? find_peer(wanted.worker) : nullptr;
    if (receiver == nullptr || receiver->port == 0 || holder->port == 0) continue;
    const auto bytes =
        static_cast<std::size_t>(request_.bytes_per_entry * static_cast<double>(wanted.entries));
    // The order waits behind the panels that are on their way, which share the master's link.
    const std::size_t ahead = feeds_.size() * feeds_[wanted.worker].bytes_on_the_way;
    fetching_[id] = {holder->id, bytes, now + 1 + time_to_send((10 * bytes) + (2 * ahead))};
    ++pieces_[id].sent;
    return Delivery{wanted.worker, Fetch{id_, id, *receiver, copy, *holder, is_original}, bytes};
  }
  return std::nullopt;
}

std::size_t PlacedData::on_fetched(WorkerId worker, UnitId id) {
  if (!fetching_.contains(id) || unit(id).worker != worker) return 0;
  FIRSTK_INVARIANT(pieces_[id].sent == 1 && pieces_[id].stored == 0);
  pieces_[id].stored = 1;
  placement().units[id].incoming = false;
  return fetching_.extract(id).mapped().bytes;
}

Time PlacedData::give_up_late_fetches(Time now) {
  Time due = never;
  for (const auto& [id, fetch] : fetching_) due = std::min(due, fetch.deadline);
  if (now < due) return due;
  has_given_up_fetching_ = true;
  recall_fetches([](UnitId, const Fetching&) { return true; });
  return never;
}

void PlacedData::recall_fetches(const std::function<bool(UnitId, const Fetching&)>& which) {
  std::erase_if(fetching_, [&](const auto& entry) {
    const auto& [id, fetch] = entry;
    if (!which(id, fetch)) return false;
    pieces_[id] = {};
    feeds_[unit(id).worker].rest.push_back(id);
    wake(unit(id).worker);
    return true;
  });
}

Seconds PlacedData::time_to_send(std::size_t bytes) const {
  return static_cast<double>(bytes) *
         (quickest_per_byte_ == never ? assumed_per_byte : quickest_per_byte_);
}

void PlacedData::on_stored(WorkerId worker, Time now) {
  Feed& feed = feeds_[worker];
  if (feed.on_the_way.empty()) throw WireError("it confirmed a panel that it was not sent");
  const auto [id, bytes] = feed.on_the_way.front();
  feed.on_the_way.pop_front();
  feed.bytes_on_the_way -= bytes;
  wake(worker);
  if (!in_background(id) && id < original_.size()) {
    bytes_stored_ += static_cast<double>(bytes);
    quickest_per_byte_ = std::min(quickest_per_byte_, (now - start_) / (bytes_stored_ + 1));
  }
  ++pieces_[id].stored;
  FIRSTK_INVARIANT(pieces_[id].stored <= pieces_[id].sent && pieces_[id].sent <= unit(id).pieces);
  if (!arrived(id)) return;
  placement().units[id].incoming = false;
  for (const UnitId other : placement().stripes[unit(id).stripe].units) {
    if (!is_fetched_copy(other) || unit(other).symbol != unit(id).symbol) continue;
    feeds_[unit(other).worker].fetchable.push_back(other);
    wake(unit(other).worker);
  }
}

bool PlacedData::complete(WorkerId worker) const {
  const std::vector<UnitId>& held = request_.placement.held[worker];
  return std::all_of(held.begin(), held.end(),
                     [&](UnitId id) { return in_background(id) || arrived(id); });
}

double PlacedData::fraction_stored() const {
  double stored = 0;
  double all = 0;
  for (UnitId id = 0; id < original_.size(); ++id) {
    if (in_background(id)) continue;
    stored += static_cast<double>(pieces(id).stored);
    all += static_cast<double>(unit(id).pieces);
  }
  return stored == 0 ? 0 : stored / all;
}

bool PlacedData::in_background(UnitId id) const {
  const bool may_wait = request_.spares == Spares::in_background || is_fetched_copy(id);
  return unit(id).incoming || (may_wait && unit(id).spare);
}

// Rounds add units of their own, and workers may join beyond those planned for.
void PlacedData::grow(std::size_t workers) {
  workers = std::max(workers, placement().workers());
  placement().held.resize(workers);
  rates_.resize(workers);
  feeds_.resize(workers);
  pieces_.resize(placement().units.size());
}

}  // namespace firstk
