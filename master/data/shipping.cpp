#include "master/data/shipping.h"

#include <algorithm>
#include <cmath>

#include "lib/base/invariant.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

// The bytes that may be unconfirmed: to one worker, and to all together.
constexpr std::size_t one_window = std::size_t{4} << 20U;
constexpr std::size_t all_windows = std::size_t{64} << 20U;
constexpr double background_part_of_speed = 0.2;
// On one machine a copy takes processor time from the rounds, and one that is needed comes quickly.
constexpr double local_part_of_speed = 0.05;
// Until a panel has arrived, these stand in for the link's speed: a usual one, and the slowest.
constexpr Seconds assumed_per_byte = 1e-8;
constexpr Seconds slowest_per_byte = 1e-6;

}  // namespace

Shipping::Shipping(DataId id, DataRequest& request)
    : id_(id),
      request_(request),
      original_units_(request.placement.units.size()),
      ledger_(request) {}

void Shipping::grow() {
  feeds_.resize(request_.placement.workers());
  ledger_.grow();
}

void Shipping::start_over(WorkerId worker) {
  on_lost(worker);
  feeds_[worker] = {};
  std::vector<UnitId> held = request_.placement.held[worker];
  std::ranges::stable_partition(held, [&](UnitId id) { return !unit(id).spare; });
  for (const UnitId id : held) {
    ledger_.set_all(id, State::unsent);
    hurried_.erase(id);
    if (unit(id).retired) continue;
    // Rounds that are under way need not wait for it.
    request_.placement.units[id].incoming = in_use();
    queue(id);
  }
}

void Shipping::adopt(UnitId id) {
  ledger_.set_all(id, State::stored);
  for (std::size_t index = 0; index < unit(id).pieces; ++index) note_arrival({id, index});
}

void Shipping::queue(UnitId id) {
  grow();
  if (request_.make_load) note_wait(id);
  for (std::size_t index = 0; index < unit(id).pieces; ++index)
    feeds_[unit(id).worker].rest.push_back({id, index});
  wake(unit(id).worker);
}

void Shipping::start_background(Time now) {
  if (in_use()) return;
  background_due_ = now;
  // By now the link's speed is known.
  for (UnitId id = 0; id < original_units_; ++id) {
    if (!in_background(id) || arrived(id)) continue;
    note_wait(id);
    // A short job on one machine is better off without even the first copy.
    if (can_wait(id) && background_due_ == now)
      background_due_ += pause_after(id, static_cast<std::size_t>(bytes_of(id)));
  }
}

void Shipping::note_wait(UnitId id) {
  // On one machine, sending also takes the processors from the round.
  constexpr double local_cost = 3;
  Seconds& wait = request_.placement.units[id].wait;
  wait = time_to_send(bytes_of(id)) * (can_wait(id) ? local_cost : 1);
  if (request_.make_load && !request_.crosses_links) wait = bytes_of(id) * assumed_per_byte;
}

void Shipping::hurry(UnitId id) {
  grow();
  if (arrived(id)) return;
  hurried_.insert(id);
  if (ledger_.count(id, State::fetching) > 0 && !may_fetch({id}, true))
    recall([&](PieceId piece, const Fetching&) { return piece.unit == id; });
  if (ledger_.count(id, State::unsent) == 0) return;
  std::deque<PieceId>& urgent = feeds_[unit(id).worker].urgent;
  if (std::ranges::find(urgent, id, &PieceId::unit) != urgent.end()) return;
  for (std::size_t index = 0; index < unit(id).pieces; ++index) urgent.push_back({id, index});
  wake(unit(id).worker);
}

bool Shipping::retire(UnitId id) {
  grow();
  if (ledger_.count(id, State::sent) + ledger_.count(id, State::fetching) > 0) return false;
  ledger_.set_all(id, State::unsent);
  hurried_.erase(id);
  return true;
}

std::optional<Shipping::Delivery> Shipping::next_delivery(PeerView& peers, Time now) {
  while (now >= delivery_due(now)) {
    const bool background_turn = !held_back_.empty() && now >= background_due_;
    const WorkerId worker = (background_turn ? held_back_ : ready_).take();
    if (!peers.is_open(worker)) continue;
    start_ = std::min(start_, now);
    if (std::optional<Delivery> delivery = next_for(worker, peers, now)) {
      wake(worker);
      return delivery;
    }
  }
  return std::nullopt;
}

Time Shipping::delivery_due(Time now) const {
  if (!ready_.empty()) return now;
  return held_back_.empty() ? never : background_due_;
}

std::optional<Shipping::Delivery> Shipping::next_for(WorkerId worker, PeerView& peers, Time now) {
  Feed& feed = feeds_[worker];
  // A fetch costs the master's link nothing, so it needs no room there.
  if (std::optional<Delivery> order = next_fetch(feed, peers, now)) return order;
  if (feed.bytes_on_the_way >= window()) return std::nullopt;
  if (std::optional<Delivery> urgent = next_in(feed.urgent, true, peers, now)) return urgent;
  return next_in(feed.rest, false, peers, now);
}

std::optional<Shipping::Delivery> Shipping::next_fetch(Feed& feed, PeerView& peers, Time now) {
  while (!feed.fetchable.empty()) {
    const PieceId piece = feed.fetchable.front();
    feed.fetchable.pop_front();
    if (!is_due(piece) || !may_fetch(piece, hurried_.contains(piece.unit))) continue;
    OriginSearch found = find_origins(piece, request_.placement, ledger_, peers);
    if (found.prospect == Prospect::ready) return fetch(piece, std::move(found), peers, now);
    if (found.prospect == Prospect::awaits_link) unlinked_.insert(piece);
    if (found.prospect == Prospect::none) requeue(piece);
  }
  return std::nullopt;
}

std::optional<Shipping::Delivery> Shipping::next_in(std::deque<PieceId>& queue, bool is_urgent,
                                                    PeerView& peers, Time now) {
  for (; !queue.empty(); queue.pop_front()) {
    const PieceId piece = queue.front();
    if (!is_due(piece)) continue;
    const bool background = !is_urgent && in_background(piece.unit);
    if (background && now < background_due_) {
      held_back_.add(unit(piece.unit).worker);
      break;
    }
    OriginSearch found;
    if (may_fetch(piece, is_urgent))
      found = find_origins(piece, request_.placement, ledger_, peers);
    const bool is_ready = found.prospect == Prospect::ready;
    if (!is_ready && found.prospect != Prospect::none && is_shared(piece.unit) &&
        now < end_of_deferrals()) {
      deferred_.push_back(piece);
      if (found.prospect == Prospect::awaits_link) unlinked_.insert(piece);
      continue;
    }
    Delivery delivery = is_ready ? fetch(piece, std::move(found), peers, now) : send(piece, now);
    if (background) background_due_ = now + pause_after(piece.unit, delivery.bytes);
    return delivery;
  }
  return std::nullopt;
}

bool Shipping::can_wait(UnitId id) const {
  return !request_.crosses_links && !request_.make_load && !unit(id).incoming;
}

Seconds Shipping::pause_after(UnitId id, std::size_t bytes) const {
  // Rows that the workers have read travel on all their links at once.
  const auto links = static_cast<double>(request_.make_load ? feeds_.size() : 1);
  const double part = can_wait(id) ? local_part_of_speed : background_part_of_speed;
  return time_to_send(static_cast<double>(bytes)) / part / links;
}

// An order to fetch waits behind the panels that are on their way, so those must be few.
std::size_t Shipping::window() const {
  constexpr Seconds longest_queue = 0.1;
  constexpr double fewest_bytes = 512 << 10U;
  auto all = static_cast<double>(all_windows);
  if (request_.is_sent_once) {
    all = std::min(
        all, std::max(fewest_bytes / request_.magnification, longest_queue / quickest_per_byte_));
  }
  return std::clamp<std::size_t>(static_cast<std::size_t>(all) / feeds_.size(), 1, one_window);
}

// A round that asks for a spare or a late unit is held up by some worker already, and that may be
// the very one that holds the origin.
bool Shipping::may_fetch(PieceId piece, bool is_urgent) const {
  if (!request_.content_of || by_master_.contains(piece)) return false;
  const Unit& wanted = unit(piece.unit);
  if (is_urgent) return is_shared(piece.unit) && !wanted.spare && !wanted.incoming;
  // A newcomer's rows may no longer be where they were first read.
  const bool heals = piece.unit >= original_units_ || (request_.make_load && wanted.incoming);
  return is_shared(piece.unit) || (heals && request_.heals_from_peers);
}

Panel Shipping::header_of(PieceId piece, Panel content) const {
  content.data = id_;
  content.unit = piece.unit;
  content.piece = piece.index;
  content.pieces = unit(piece.unit).pieces;
  content.lasting = piece.unit < original_units_;
  return content;
}

Shipping::Delivery Shipping::send(PieceId piece, Time now) {
  const Unit& wanted = unit(piece.unit);
  Panel panel = header_of(piece, request_.make_panel(wanted, piece.index));
  ledger_.set(piece, State::sent);
  by_master_.erase(piece);
  const std::size_t bytes = request_.make_load ? ledger_.content(piece).bytes : panel.block.bytes();
  feeds_[wanted.worker].on_the_way.push_back({piece, bytes, now});
  feeds_[wanted.worker].bytes_on_the_way += bytes;
  if (!request_.make_load) return {wanted.worker, std::move(panel), bytes};
  Load load = request_.make_load(wanted, piece.index);
  load.header = std::move(panel);
  return {wanted.worker, std::move(load), bytes};
}

Shipping::Delivery Shipping::fetch(PieceId piece, OriginSearch found, PeerView& peers, Time now) {
  const Unit& wanted = unit(piece.unit);
  const PieceContent content = ledger_.content(piece);
  Fetching fetching{.size = {content.bytes}};
  for (const Origin& origin : found.origins) {
    fetching.holders.push_back(origin.holder.id);
    if (origin.holder.id != wanted.worker) fetching.size.moved += content.bytes;
  }
  // The order waits behind the panels that are on their way, which share the master's link.
  Feed& feed = feeds_[wanted.worker];
  const std::size_t ahead = (feeds_.size() * feed.bytes_on_the_way) + feed.bytes_in_fetches;
  fetching.deadline =
      now + 0.5 +
      time_to_send(static_cast<double>((8 * content.bytes) + (2 * (fetching.size.moved + ahead))));
  first_deadline_ = std::min(first_deadline_, fetching.deadline);
  feed.bytes_in_fetches += fetching.size.moved;
  fetching_[piece] = std::move(fetching);
  ledger_.set(piece, State::fetching);

  Fetch order{header_of(piece, {.chunk = content.chunk}), 0, 0, std::move(found.origins),
              peers.address(wanted.worker)};
  if (found.is_parity) {
    order.rows = request_.placement.stripes[wanted.stripe].panels.front().size();
    order.cols = content.cols;
  }
  return {wanted.worker, std::move(order), content.bytes};
}

void Shipping::on_stored(WorkerId worker, Time now) {
  Feed& feed = feeds_[worker];
  if (feed.on_the_way.empty()) throw WireError("it confirmed a panel that it was not sent");
  const auto [piece, bytes, sent] = feed.on_the_way.front();
  feed.on_the_way.pop_front();
  feed.bytes_on_the_way -= bytes;
  wake(worker);
  if (!in_background(piece.unit) && piece.unit < original_units_ && !request_.make_load) {
    bytes_stored_ += static_cast<double>(bytes);
    quickest_per_byte_ = std::min(quickest_per_byte_, (now - start_) / (bytes_stored_ + 1));
  }
  if (in_background(piece.unit) && request_.make_load) {
    // Loads that queue take longer, which slows those that follow. One frozen worker counts little.
    const Seconds latest = (now - sent) / (static_cast<double>(bytes) + 1);
    load_per_byte_ = std::lerp(load_per_byte_, std::min(latest, 4 * load_per_byte_), 0.25);
  }
  FIRSTK_INVARIANT(ledger_.state(piece) == State::sent);
  ledger_.set(piece, State::stored);
  note_arrival(piece);
}

Shipping::Transfer Shipping::on_fetched(WorkerId worker, PieceId piece) {
  if (!fetching_.contains(piece) || unit(piece.unit).worker != worker) return {};
  const Transfer size = fetching_.extract(piece).mapped().size;
  feeds_[worker].bytes_in_fetches -= size.moved;
  ledger_.set(piece, State::stored);
  note_arrival(piece);
  return size;
}

void Shipping::note_arrival(PieceId piece) {
  if (arrived(piece.unit)) {
    request_.placement.units[piece.unit].incoming = false;
    request_.placement.units[piece.unit].wait = 0;
    hurried_.erase(piece.unit);
  }
  if (!request_.is_sent_once) return;
  for (const PieceId copy : ledger_.copies(piece)) offer(copy);
  const Placement& placement = request_.placement;
  const Stripe& stripe = placement.stripes[unit(piece.unit).stripe];
  const auto is_origin = [&](UnitId id) { return placement.is_plain(unit(id)) && arrived(id); };
  if (std::cmp_less(std::ranges::count_if(stripe.units, is_origin), stripe.panels.size())) return;
  for (const UnitId other : stripe.units) {
    if (!placement.is_plain(unit(other))) offer({other});
  }
}

// What is sent during the rounds keeps to the pace of the background.
void Shipping::offer(PieceId piece) {
  if (!is_due(piece) || !is_shared(piece.unit) || unit(piece.unit).incoming) return;
  feeds_[unit(piece.unit).worker].fetchable.push_back(piece);
  wake(unit(piece.unit).worker);
}

// Before the first round, nothing gets past a piece of the background.
void Shipping::requeue(PieceId piece) {
  Feed& feed = feeds_[unit(piece.unit).worker];
  if (hurried_.contains(piece.unit)) {
    feed.urgent.push_back(piece);
  } else if (in_background(piece.unit)) {
    feed.rest.push_back(piece);
  } else {
    feed.rest.push_front(piece);
  }
  wake(unit(piece.unit).worker);
}

void Shipping::on_lost(WorkerId worker) {
  grow();
  recall([&](PieceId piece, const Fetching& fetch) {
    return unit(piece.unit).worker == worker || std::ranges::count(fetch.holders, worker) > 0;
  });
  for (const PieceId piece : std::exchange(deferred_, {})) requeue(piece);
}

void Shipping::on_link_news() {
  for (const PieceId piece : std::exchange(unlinked_, {})) offer(piece);
}

void Shipping::give_up_on_peers(Time now) {
  if (now >= first_deadline_) {
    first_deadline_ = never;
    recall([&](PieceId piece, const Fetching& fetch) {
      const bool is_late = now >= fetch.deadline;
      if (is_late) by_master_.insert(piece);
      if (!is_late) first_deadline_ = std::min(first_deadline_, fetch.deadline);
      return is_late;
    });
  }
  if (now >= end_of_deferrals()) {
    for (const PieceId piece : std::exchange(deferred_, {})) requeue(piece);
  }
}

void Shipping::recall(const std::function<bool(PieceId, const Fetching&)>& which) {
  std::erase_if(fetching_, [&](const auto& entry) {
    const auto& [piece, fetch] = entry;
    if (!which(piece, fetch)) return false;
    ledger_.set(piece, State::unsent);
    feeds_[unit(piece.unit).worker].bytes_in_fetches -= fetch.size.moved;
    requeue(piece);
    return true;
  });
}

Time Shipping::end_of_deferrals() const {
  const Seconds per_byte = std::min(quickest_per_byte_, slowest_per_byte * request_.magnification);
  return start_ + 0.25 + (1.25 * per_byte * ledger_.plain_bytes());
}

Seconds Shipping::time_to_send(double bytes) const {
  if (request_.make_load) return bytes * load_per_byte_;
  return bytes * (quickest_per_byte_ == never ? assumed_per_byte * request_.magnification
                                              : quickest_per_byte_);
}

bool Shipping::complete(WorkerId worker) const {
  return std::ranges::all_of(request_.placement.held[worker], [&](UnitId id) {
    return unit(id).retired || in_background(id) || arrived(id);
  });
}

double Shipping::fraction_stored() const {
  double stored = 0;
  double all = 0;
  for (UnitId id = 0; id < original_units_; ++id) {
    if (unit(id).retired || in_background(id)) continue;
    stored += static_cast<double>(ledger_.count(id, State::stored));
    all += static_cast<double>(unit(id).pieces);
  }
  return stored == 0 ? 0 : stored / all;
}

bool Shipping::in_background(UnitId id) const {
  const bool may_wait = request_.spares == Spares::in_background || is_shared(id);
  return unit(id).incoming || (may_wait && unit(id).spare);
}

}  // namespace firstk
