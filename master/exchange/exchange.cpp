#include "master/exchange/exchange.h"

#include <algorithm>

namespace firstk {

Exchange::Exchange(Master& master, std::uint64_t number, double bytes, std::size_t workers,
                   Time now)
    : master_(master),
      number_(number),
      most_suspects_(std::max<std::size_t>(1, workers / 3)),
      vector_time_(router().time_for(bytes)),
      start_(now),
      last_progress_(now),
      longest_stall_(1 + (4 * (vector_time_ + router().round_trip()))) {
  master_.attach(*this);
}

Exchange::~Exchange() {
  master_.detach(*this);
  for (WorkerId worker = 0; worker < master_.members().size(); ++worker) {
    master_.members().withdraw(worker, topic());
  }
}

Session::Goal Exchange::goal() {
  return {[this] { return awaited_.empty() ? -never : never; }, [] { return 0.0; },
          [this](WorkerId worker) { return awaited_.contains(worker); }};
}

void Exchange::on_message(WorkerId from, Message& message, Time now) {
  if (take(from, message, now)) return;
  const auto* status = std::get_if<ExchangeStatus>(&message);
  if (status == nullptr || status->number != number_) return;
  --polls_unanswered_[from];
  if (answers_[from].lacking != status->lacking) note_progress(now);
  answers_[from] = *status;
}

void Exchange::on_lost(WorkerId worker, Time now) {
  roll_.forget(worker);
  if (needs(worker)) do_without({worker}, now);
}

Time Exchange::on_time(Time now) {
  if (awaited_.empty()) return never;
  if (now >= last_progress_ + longest_stall_) {
    router().rest(now - start_, now);
    awaited_.clear();
    return never;
  }
  std::set<WorkerId> silent = roll_.call(now);
  std::erase_if(silent, [&](WorkerId worker) { return !needs(worker); });
  if (!silent.empty()) blame(silent, now);
  if (now >= next_poll_ && last_poll_ != never) judge(now);
  if (now >= next_poll_) {
    for (const WorkerId worker : awaited_) {
      send(worker, ExchangePoll{number_});
      ++polls_unanswered_[worker];
    }
    last_poll_ = now;
    next_poll_ = now + router().round_trip() + std::max(0.008, (now - start_) / 10);
  }
  return std::min({next_poll_, roll_.next_call(), last_progress_ + longest_stall_});
}

void Exchange::send(WorkerId worker, const Message& message) const {
  master_.members().send(worker, message, topic());
}

void Exchange::call_roll(const std::set<WorkerId>& workers, double vectors) {
  constexpr Seconds least_patience = 0.05;
  roll_ = {master_, workers, vector_time_, vectors * vector_time_, least_patience, start_};
}

void Exchange::expect_end(Time time) {
  next_poll_ = time;
  last_poll_ = never;
  suspected_.clear();
}

std::set<WorkerId> Exchange::suspects() const {
  std::set<WorkerId> found;
  std::vector<std::pair<WorkerId, WorkerId>> outstanding;
  for (const WorkerId receiver : awaited_) {
    const bool is_silent = !answers_.contains(receiver) || polls_unanswered_.at(receiver) > 0;
    const auto senders = is_silent ? std::set<WorkerId>{} : senders_of(answers_.at(receiver));
    // One that waits for nobody is held up by its own link with the master.
    if (senders.empty()) found.insert(receiver);
    for (const WorkerId sender : senders) outstanding.emplace_back(sender, receiver);
  }
  while (found.size() <= most_suspects_) {
    std::erase_if(outstanding, [&](const auto& link) {
      return found.contains(link.first) || found.contains(link.second);
    });
    if (outstanding.empty()) return found;
    std::map<WorkerId, double> links;
    for (const auto& [sender, receiver] : outstanding) {
      // Of the two ends of a single link, the sender is taken.
      links[sender] += 1.01;
      links[receiver] += 1;
    }
    found.insert(
        std::ranges::max_element(links, {}, [](const auto& each) { return each.second; })->first);
  }
  return {};
}

// To do without a worker costs about as much as a third of an exchange, so it gets that long.
void Exchange::judge(Time now) {
  // A healthy worker on a busy machine may wait this long for its turn.
  constexpr Seconds least_suspicion = 0.025;
  std::set<WorkerId> current = suspects();
  // The master's own parts of a sum are late, which no worker can help.
  if (current.contains(any_worker)) current.clear();
  std::erase_if(suspected_, [&](const auto& each) { return !current.contains(each.first); });
  bool is_due = !current.empty();
  for (const WorkerId worker : current) {
    const Time since = suspected_.try_emplace(worker, last_poll_).first->second;
    const double factor = std::max(1.3, 1.2 * allowance(worker));
    is_due =
        is_due && now >= std::max(since + least_suspicion, start_ + (factor * (since - start_)));
  }
  if (is_due) blame(current, now);
}

void Exchange::blame(const std::set<WorkerId>& workers, Time now) {
  for (const WorkerId worker : workers) {
    roll_.forget(worker);
    router().blame(worker, now - start_, now);
  }
  expect_end(never);
  do_without(workers, now);
}

}  // namespace firstk
