#include "master/placed_data.h"

#include <algorithm>

#include "lib/wire/wire_error.h"

namespace firstk {

PlacedData::PlacedData(DataId id, Placement placement, PanelMaker make_panel, Spares spares,
                       Time now)
    : id_(id),
      placement_(std::move(placement)),
      make_panel_(std::move(make_panel)),
      rates_(placement_.workers()),
      feeds_(placement_.workers()),
      pieces_sent_(placement_.units.size()),
      spares_(spares),
      start_(now) {
  for (WorkerId worker = 0; worker < placement_.workers(); ++worker) start_over(worker);
}

void PlacedData::start_over(WorkerId worker) {
  const std::vector<UnitId>& held = placement_.held[worker];
  feeds_[worker] = {.rest = {held.begin(), held.end()}};
  std::deque<UnitId>& rest = feeds_[worker].rest;
  std::stable_partition(rest.begin(), rest.end(),
                        [&](UnitId unit) { return !placement_.units[unit].spare; });
  pieces_sent_.resize(placement_.units.size());
  for (const UnitId unit : held) pieces_sent_[unit] = 0;
  rates_[worker] = 0;
}

void PlacedData::hurry(UnitId unit) {
  pieces_sent_.resize(placement_.units.size());
  if (sent(unit)) return;
  std::deque<UnitId>& urgent = feeds_[placement_.units[unit].worker].urgent;
  if (std::find(urgent.begin(), urgent.end(), unit) == urgent.end()) urgent.push_back(unit);
}

std::optional<Panel> PlacedData::next_panel(WorkerId worker, Time now) {
  constexpr std::size_t window = std::size_t{4} << 20U;
  if (now >= background_due_) held_back_ = false;
  Feed& feed = feeds_[worker];
  if (feed.bytes_on_the_way >= window) return std::nullopt;
  for (std::deque<UnitId>* queue : {&feed.urgent, &feed.rest}) {
    while (!queue->empty() && sent(queue->front())) queue->pop_front();
    if (queue->empty()) continue;
    const UnitId id = queue->front();
    const bool background = queue == &feed.rest && in_background(id);
    if (background && now < background_due_) {
      held_back_ = true;
      break;
    }
    Panel panel = make_panel_(placement_.units[id], pieces_sent_[id]);
    panel.data = id_;
    panel.unit = id;
    panel.pieces = placement_.units[id].pieces;
    ++pieces_sent_[id];
    feed.touched = true;
    feed.sizes_on_the_way.push_back(panel.block.bytes());
    feed.bytes_on_the_way += panel.block.bytes();
    const auto bytes = static_cast<double>(panel.block.bytes());
    bytes_sent_ += bytes;
    if (background) background_due_ = now + (bytes * background_per_byte_);
    return panel;
  }
  return std::nullopt;
}

void PlacedData::start_background(Time now) {
  constexpr double part_of_speed = 0.2;
  if (background_due_ != never) return;
  background_per_byte_ = (now - start_) / (bytes_sent_ + 1) / part_of_speed;
  background_due_ = now;
}

void PlacedData::on_stored(WorkerId worker) {
  Feed& feed = feeds_[worker];
  if (feed.sizes_on_the_way.empty()) throw WireError("it confirmed a panel that it was not sent");
  feed.bytes_on_the_way -= feed.sizes_on_the_way.front();
  feed.sizes_on_the_way.pop_front();
  ++feed.stored;
}

double PlacedData::fraction_stored() const {
  std::size_t stored = 0;
  std::size_t pieces = 0;
  for (WorkerId worker = 0; worker < feeds_.size(); ++worker) {
    stored += feeds_[worker].stored;
    pieces += pieces_of(worker);
  }
  return stored == 0 ? 0 : static_cast<double>(stored) / static_cast<double>(pieces);
}

std::size_t PlacedData::pieces_of(WorkerId worker) const {
  std::size_t pieces = 0;
  for (const UnitId unit : placement_.held[worker]) {
    if (!in_background(unit)) pieces += placement_.units[unit].pieces;
  }
  return pieces;
}

}  // namespace firstk
