#include "master/exchange/router.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace firstk {
namespace {

constexpr std::size_t fewest_members = 3;
constexpr Seconds longest_rest = 300;
// A frozen worker is blamed only once, since it stays sidelined until it wakes.
constexpr int strikes_of_a_slow_link = 3;

}  // namespace

std::size_t Router::count_peers() const {
  std::size_t remote = 0;
  for (WorkerId worker = 0; worker < members_.size(); ++worker)
    remote += mesh_.is_remote(worker) ? 1 : 0;
  const bool suffice =
      remote >= fewest_members && 2 * remote >= members_.count(Membership::Presence::present);
  return suffice ? remote : 0;
}

// The master alone would send or receive a vector for each worker. An exchange takes the time of
// one or two, but also more round trips and more messages.
bool Router::pays_for(double bytes, Time now) const {
  constexpr double smallest_vector = 16 << 10U;
  constexpr Seconds per_worker = 100e-6;
  if (bytes < smallest_vector || now < rest_until_) return false;
  const auto workers = static_cast<double>(count_peers());
  return (workers - 1.5) * time_for(bytes) > (1.5 * round_trip()) + (workers * per_worker);
}

// The two ends of a broken link stay members, and merely own no slabs. Only where that leaves too
// few owners do the worst connected workers go.
Route Router::plan(const std::set<WorkerId>& excluded, Time now) {
  std::vector<WorkerId> members = mesh_.remote_workers();
  std::erase_if(members, [&](WorkerId worker) {
    return excluded.contains(worker) || is_sidelined(worker, now);
  });
  const auto is_hub = [&](WorkerId worker) { return mesh_.is_hub(worker); };
  while (members.size() >= fewest_members) {
    std::vector<WorkerId> hubs;
    std::ranges::copy_if(members, std::back_inserter(hubs), is_hub);
    std::map<WorkerId, double> broken;
    for (const WorkerId hub : hubs) {
      for (const WorkerId member : members) {
        if (mesh_.are_linked(hub, member)) continue;
        broken[hub] += 1 / static_cast<double>(members.size());
        if (!is_hub(member)) broken[member] += 1 / static_cast<double>(hubs.size());
      }
    }
    std::vector<WorkerId> owners = hubs;
    std::erase_if(owners, [&](WorkerId hub) { return broken.contains(hub); });
    if (owners.size() > 1 && 2 * owners.size() >= hubs.size()) {
      for (const WorkerId member : members) count_round(member);
      std::set<WorkerId> latecomers = sidelined(now);
      std::erase_if(latecomers, [&](WorkerId worker) {
        const auto is_linked = [&](WorkerId owner) { return mesh_.are_linked(owner, worker); };
        return excluded.contains(worker) || !std::ranges::all_of(owners, is_linked);
      });
      return {std::move(members), std::move(owners), std::move(latecomers)};
    }
    double worst = 0;
    for (const auto& [worker, part] : broken) worst = std::max(worst, part);
    std::erase_if(members, [&](WorkerId worker) { return broken[worker] == worst; });
  }
  return {};
}

std::set<WorkerId> Router::sidelined(Time now) const {
  std::set<WorkerId> workers;
  for (const auto& [worker, record] : records_) {
    if (is_sidelined(worker, now)) workers.insert(worker);
  }
  return workers;
}

Seconds Router::round_trip() const {
  const Seconds known = std::min(round_trip_, mesh_.first_answer());
  return known == never ? 0 : known;
}

// An exchange ends about two rows after one link could have carried the vector, so more rows are
// quicker, until the slabs are too small to be worth a message.
Cut Router::cut(std::size_t words, double bytes, std::size_t owners) const {
  constexpr double smallest_slab = 8 << 10U;
  constexpr double largest_slab = 256 << 10U;
  constexpr Seconds worth_a_message = 0.0005;
  const double each = bytes / static_cast<double>(owners);
  const double enough_rows = std::clamp(std::floor(time_for(each) / worth_a_message), 16.0, 64.0);
  const double rows =
      std::max(std::clamp(std::floor(each / smallest_slab), 1.0, enough_rows),
               std::min(std::ceil(each / largest_slab), static_cast<double>(words)));
  // On quicker links, the processor would take longer than the bytes that it saves.
  constexpr Seconds slow_link_per_byte = 2e-8;
  return {.words = words,
          .slabs = owners * static_cast<std::size_t>(rows),
          .shortens = per_byte_ >= slow_link_per_byte};
}

std::size_t Router::window(double row_bytes) const {
  return 2 + static_cast<std::size_t>(std::min(round_trip() / time_for(row_bytes), 64.0));
}

void Router::blame(WorkerId worker, Seconds wasted, Time now) {
  Record& record = records_[worker];
  const Seconds pause = wasted * (std::pow(4.0, std::min(record.strikes, 16)) - 1);
  record = {record.strikes + 1, 0, now + std::min(pause, longest_rest), false};
  if (record.strikes == strikes_of_a_slow_link) recorder_.set_slow_link(worker, true);
  members_.send(worker, ExchangePoll{}, {});
  settings_.log(LogLevel::detail,
                fmt::format("worker {} held up its peers for {:.3g} s, and is left out for now",
                            worker, wasted));
}

void Router::rest(Seconds wasted, Time now) {
  const bool is_relapse = now < rest_until_ + rest_;
  rest_ = std::min(std::max(10 * wasted, is_relapse ? 4 * rest_ : 0), longest_rest);
  rest_until_ = now + rest_;
  settings_.log(
      LogLevel::detail,
      fmt::format("the links between the workers are slow, so the master serves all for {:.3g} s",
                  rest_));
}

void Router::on_message(WorkerId from, Message& message, Time /*now*/) {
  const auto* status = std::get_if<ExchangeStatus>(&message);
  if (status != nullptr && status->number == 0 && records_.contains(from))
    records_[from].has_answered = true;
}

bool Router::is_sidelined(WorkerId worker, Time now) const {
  const auto found = records_.find(worker);
  return found != records_.end() && (now < found->second.until || !found->second.has_answered);
}

void Router::count_round(WorkerId member) {
  constexpr int rounds_to_forgive = 3;
  const auto found = records_.find(member);
  if (found == records_.end() || ++found->second.rounds_since <= rounds_to_forgive) return;
  records_.erase(found);
  recorder_.set_slow_link(member, false);
}

}  // namespace firstk
