#include "master/exchange/summation.h"

#include <algorithm>
#include <cmath>

#include "lib/wire/wire_error.h"

namespace firstk {

Summation::Summation(Master& master, SumDecoder::Parts parts, SumPlan plan, Time now)
    : Exchange(master, plan.number, plan.bytes, parts.kept.size(), now),
      owners_(std::move(plan.owners)),
      cut_(plan.cut),
      total_(cut_.offset(cut_.slabs)) {
  const double bytes = plan.bytes;
  for (const auto& [worker, addends] : parts.kept) {
    vectors_[worker] =
        static_cast<double>(vectors_in(addends)) +
        (std::max(0.0, router().sends_until(worker) - now) / router().time_for(bytes));
  }
  if (!parts.own.nodes().empty())
    vectors_[any_worker] = static_cast<double>(parts.own.nodes().size());

  const auto owner_count = static_cast<double>(owners_.size());
  SumOrder order{number(), cut_, owners_};
  order.window = router().window(bytes * owner_count / static_cast<double>(cut_.slabs));
  double vectors = 0;
  double most = 1;
  for (const auto& [sender, count] : vectors_) {
    order.senders.push_back(sender);
    vectors += count;
    most = std::max(most, count);
  }
  for (const WorkerId owner : owners_) parts.kept.try_emplace(owner);
  std::set<WorkerId> taking_part;
  for (auto& [worker, addends] : parts.kept) {
    order.addends = std::move(addends);
    send(worker, order);
    taking_part.insert(worker);
  }
  call_roll(taking_part, std::ceil(most));
  for (std::size_t index = 0; index < cut_.slabs; ++index) {
    const WorkerId owner = owners_[index % owners_.size()];
    due_[owner].insert(index);
    if (vectors_.contains(any_worker))
      send(owner, slab_of(parts.own.nodes(), number(), cut_, index));
  }
  awaited().insert(owners_.begin(), owners_.end());
  by_master_ = 0.05 + (2 * router().round_trip()) + (1.5 * router().time_for(vectors * bytes));
  vectors_to_an_owner_ = std::max(1.0, vectors / owner_count);
  expect_end(now + (2 * router().round_trip()) +
             std::max(0.005, 1.25 * vectors_to_an_owner_ * router().time_for(bytes)));
}

std::optional<Block> Summation::total() const {
  if (!due_.empty()) return std::nullopt;
  return dense_block(cut_.element, 1, cut_.numbers(), total_.bytes());
}

bool Summation::take(WorkerId from, Message& message, Time now) {
  const auto* slab = std::get_if<SumSlab>(&message);
  if (slab == nullptr || slab->number != number()) return false;
  const Bytes values = slab->parts.size() == 1 ? slab->parts[0].words.whole() : Bytes();
  if (!due_.contains(from) || !due_[from].contains(slab->index) ||
      values.size() != cut_.size(slab->index))
    throw WireError("it sent a sum that it was not asked for");
  std::ranges::copy(values.view(), total_.data() + cut_.offset(slab->index));
  master().recorder().passed_between_workers(slab->peer_bytes);
  note_progress(now);
  // Every sender has had a part in this total.
  for (const auto& [sender, count] : vectors_) note_life(sender);
  due_[from].erase(slab->index);
  if (!due_[from].empty()) return true;
  due_.erase(from);
  awaited().erase(from);
  if (due_.empty() && now > start() + by_master_) router().rest(now - start(), now);
  return true;
}

double Summation::allowance(WorkerId worker) const {
  return vectors_.contains(worker) ? vectors_.at(worker) / vectors_to_an_owner_ : 1;
}

}  // namespace firstk
