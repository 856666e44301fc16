#include "master/exchange/broadcast.h"

#include <algorithm>
#include <numeric>

#include "lib/wire/frame.h"
#include "lib/wire/packing.h"

namespace firstk {

Broadcast::Broadcast(Master& master, Route route, const Block& operand, double scale, Time now)
    : Exchange(master, master.new_number(), scale * static_cast<double>(operand.bytes()),
               route.members.size(), now),
      scale_(scale),
      members_(route.members.size()),
      latecomers_(std::move(route.latecomers)) {
  wire::Writer writer;
  writer.put(operand);
  pieces_ = std::move(writer).finish();
  std::size_t size = 0;
  for (const Bytes& piece : pieces_) size += piece.size();
  const double bytes = scale * static_cast<double>(operand.bytes());
  cut_ = router().cut(size / wire::word, bytes, route.owners.size());
  row_bytes_ = bytes * static_cast<double>(route.owners.size()) / static_cast<double>(cut_.slabs);
  owner_of_.resize(cut_.slabs, any_worker);
  unsent_.resize(cut_.slabs);
  std::iota(unsent_.begin(), unsent_.end(), 0);
  awaited().insert(route.members.begin(), route.members.end());
  for (const WorkerId owner : route.owners) owners_.try_emplace(owner);
  call_roll(awaited(), 1);
  name_receivers();
  hand_out(now);
}

bool Broadcast::take(WorkerId from, Message& message, Time now) {
  if (latecomers_.contains(from) && !router().is_sidelined(from, now)) take_in(from, now);
  const auto* taken = std::get_if<SlabTaken>(&message);
  const auto* status = std::get_if<ExchangeStatus>(&message);
  if (taken != nullptr && taken->number == number()) {
    const auto owner = owners_.find(from);
    if (owner == owners_.end() || owner->second.empty()) return true;
    router().note_round_trip(now - owner->second.front());
    owner->second.pop_front();
    note_progress(last_confirmed_ = now);
    hand_out(now);
  } else if (status != nullptr && status->number == number() && status->has_operand) {
    holders_.insert(from);
    note_progress(now);
    if (awaited().erase(from) > 0 && awaited().empty()) learn(now);
  } else {
    return false;
  }
  return true;
}

void Broadcast::on_lost(WorkerId worker, Time now) {
  holders_.erase(worker);
  latecomers_.erase(worker);
  Exchange::on_lost(worker, now);
}

bool Broadcast::needs(WorkerId worker) const {
  return !awaited().empty() && (owners_.contains(worker) || awaited().contains(worker));
}

std::set<WorkerId> Broadcast::senders_of(const ExchangeStatus& status) const {
  std::set<WorkerId> senders;
  for (const std::size_t index : status.lacking) {
    if (index < owner_of_.size()) senders.insert(owner_of_[index]);
  }
  return senders;
}

void Broadcast::do_without(const std::set<WorkerId>& workers, Time now) {
  is_disturbed_ = true;
  for (const WorkerId worker : workers) {
    awaited().erase(worker);
    owners_.erase(worker);
  }
  if (owners_.empty()) awaited().clear();
  if (awaited().empty()) return;
  for (std::size_t index = 0; index < owner_of_.size(); ++index) {
    if (!workers.contains(owner_of_[index])) continue;
    owner_of_[index] = any_worker;
    unsent_.push_back(index);
  }
  note_progress(now);
  expect_end(unsent_.empty() ? now : never);
  name_receivers();
  hand_out(now);
}

// To send up to half of the slabs again costs less than a round without the worker.
void Broadcast::take_in(WorkerId latecomer, Time now) {
  latecomers_.erase(latecomer);
  if (awaited().empty() || 2 * unsent_.size() < cut_.slabs) return;
  is_disturbed_ = true;
  awaited().insert(latecomer);
  for (std::size_t index = 0; index < owner_of_.size(); ++index) {
    if (std::exchange(owner_of_[index], any_worker) != any_worker) unsent_.push_back(index);
  }
  name_receivers();
  hand_out(now);
}

void Broadcast::name_receivers() {
  const Message order = PassOn{number(), {awaited().begin(), awaited().end()}};
  for (const auto& [owner, unconfirmed] : owners_) send(owner, order);
}

// The owners take turns, so that all of them start to pass slabs on at once.
void Broadcast::hand_out(Time now) {
  const std::size_t window = router().window(row_bytes_);
  for (bool has_sent = !awaited().empty(); std::exchange(has_sent, false);) {
    for (auto& [owner, unconfirmed] : owners_) {
      if (unsent_.empty() || unconfirmed.size() >= window) continue;
      OperandSlab next = slab(unsent_.front());
      unsent_.pop_front();
      owner_of_[next.index] = owner;
      bytes_sent_ += next.words.bytes();
      master().recorder().passed_between_workers(next.words.bytes() *
                                                 (awaited().size() - awaited().count(owner)));
      send(owner, std::move(next));
      unconfirmed.push_back(now);
      has_sent = true;
      if (!unsent_.empty()) continue;
      const Seconds in_flight =
          router().time_for(row_bytes_) *
          static_cast<double>(std::min(window, cut_.slabs / owners_.size()) + 1);
      expect_end(now + (2 * router().round_trip()) + std::max(0.005, 1.25 * in_flight));
    }
  }
}

OperandSlab Broadcast::slab(std::size_t index) const {
  const Buffer copy(cut_.size(index));
  std::size_t skip = cut_.offset(index);
  std::size_t filled = 0;
  for (const Bytes& piece : pieces_) {
    const std::size_t from = std::min(skip, piece.size());
    const std::size_t count = std::min(piece.size() - from, copy.size() - filled);
    std::copy_n(piece.data() + from, count, copy.data() + filled);
    skip -= from;
    filled += count;
  }
  return {number(), cut_, index, cut_.words_of(copy.bytes()), crc32c(copy.bytes().view())};
}

void Broadcast::learn(Time now) {
  // An operand that is mostly zeros says little about the links.
  if (is_disturbed_ || 4 * bytes_sent_ < cut_.offset(cut_.slabs)) return;
  const Seconds elapsed = now - start();
  const Seconds sending = std::max(elapsed - (1.5 * router().round_trip()), elapsed / 10);
  router().note_speed(sending / (scale_ * static_cast<double>(bytes_sent_)));
  // The owners' links with each other may be far slower than those with the master.
  const Seconds by_master = static_cast<double>(members_) * (last_confirmed_ - start());
  if (elapsed > std::max(by_master, 0.05)) router().rest(elapsed, now);
}

}  // namespace firstk
