#include "master/membership/membership.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include "lib/base/invariant.h"
#include "lib/base/option_names.h"

namespace firstk {

namespace {

bool is_same_process(const Identity& a, const Identity& b) {
  return a.host == b.host && a.pid == b.pid;
}

}  // namespace

Membership::Membership(Outbox& outbox, const Settings& settings, Recorder& recorder,
                       Listener& listener)
    : outbox_(outbox),
      settings_(settings),
      recorder_(recorder),
      listener_(listener),
      gate_(outbox, {settings.secret, settings.workers,
                     [&settings](const std::string& text) {
                       settings.log(LogLevel::warning, text, LogTopic::dropped_connection);
                     }}),
      members_(settings.workers),
      // Leaves half of the timeout to hand on the work of a silent worker.
      heartbeat_interval_(std::clamp(settings.timeout / 2 / missed_heartbeats, 0.01, 1.0)) {
  for (WorkerId worker = settings.first_workers(); worker < size(); ++worker)
    set_presence(worker, Presence::gone);
}

std::optional<WorkerId> Membership::hear(LinkId link, Time now) {
  const auto found = by_link_.find(link);
  if (found == by_link_.end()) return std::nullopt;
  const WorkerId worker = found->second;
  members_[worker].heard = true;
  members_[worker].last_heard = now;
  members_[worker].missed = 0;
  if (members_[worker].presence == Presence::silent) join(worker, false, now);
  return worker;
}

void Membership::on_heartbeat(WorkerId worker, std::uint64_t number) {
  members_[worker].answered = std::max(members_[worker].answered, number);
}

void Membership::on_handshake(LinkId link, const Message& message, Time now) {
  if (visitors_.contains(link)) return;
  const std::optional<Gate::Admitted> admitted = gate_.on_message(link, message);
  if (!admitted) return;
  if (admitted->identity.asks_status) {
    constexpr Seconds longest_visit = 10;
    gate_.pass(link);
    visitors_[link] = now + longest_visit;
    outbox_.send(link, Welcome{admitted->proof, any_worker, 0, heartbeat_interval_}, {});
    return outbox_.send(link, Status{listener_.status()}, {});
  }
  if (must_wait_for_next_job(admitted->identity)) {
    // No Refusal, which the worker would take as final.
    gate_.pass(link);
    return outbox_.close(link);
  }
  if (dismissed_) return gate_.refuse(link, "the job is over");
  const std::optional<WorkerId> worker = vacancy_for(admitted->identity);
  if (!worker) return gate_.refuse(link, fmt::format("a job has at most {} workers", size()));
  // It has lost its link, though we have not yet noticed.
  if (present(*worker)) lose(*worker, Presence::gone, "it dialled again", now);
  unlink(*worker);
  gate_.pass(link);
  members_[*worker] = {members_[*worker].presence, link, admitted->identity};
  members_[*worker].answered = heartbeats_;
  by_link_[link] = *worker;
  send(*worker, Welcome{admitted->proof, *worker, settings_.threads, heartbeat_interval_}, {});
  join(*worker, true, now);
  warn_of_crowding(*worker);
}

void Membership::warn_of_crowding(WorkerId newcomer) {
  const Identity& own = identity(newcomer);
  if (warned_of_crowding_ || settings_.threads > 0 || settings_.pace || !own.takes_every_core) {
    return;
  }
  for (WorkerId other = 0; other < size(); ++other) {
    if (other == newcomer || !present(other) || identity(other).host != own.host) continue;
    warned_of_crowding_ = true;
    return settings_.log(LogLevel::warning,
                         phrase("workers share {}, and take all its cores; they run faster if "
                                "@threads divides the cores among them",
                                own.host));
  }
}

void Membership::on_close(LinkId link, const std::string& reason, Time now) {
  const auto found = by_link_.find(link);
  if (found == by_link_.end()) return gate_.on_close(link, reason);
  const WorkerId worker = found->second;
  by_link_.erase(found);
  members_[worker].link = 0;
  lose(worker, Presence::gone, reason, now);
}

void Membership::on_leave(WorkerId worker, Time now) {
  unlink(worker);
  lose(worker, Presence::gone, "it left, as it was told to", now, LogLevel::info);
}

void Membership::expel(WorkerId worker, const std::string& reason, Time now) {
  recorder_.add_event("corrupt", worker, reason, now);
  send(worker, Refusal{reason}, {});
  unlink(worker);
  if (members_[worker].presence != Presence::gone) lose(worker, Presence::gone, reason, now);
}

bool Membership::has_unsent() const {
  return std::any_of(members_.begin(), members_.end(), [&](const Member& member) {
    return member.presence == Presence::present && outbox_.unsent(member.link) > 0;
  });
}

void Membership::on_exit(WorkerId worker, const std::string& reason, Time now) {
  // One that has joined is lost when its link closes, after its last replies.
  if (members_[worker].presence == Presence::awaited) lose(worker, Presence::gone, reason, now);
}

// Silence is counted in our own heartbeats, so a master that was itself held up blames nobody.
Time Membership::on_time(Time now) {
  if (now < next_heartbeat_) return next_heartbeat_;
  if (heartbeats_ > 0 && now > next_heartbeat_ + heartbeat_interval_)
    recorder_.paused(next_heartbeat_, now);
  gate_.expire(now);
  std::erase_if(visitors_, [&](const auto& visitor) {
    if (now >= visitor.second) outbox_.close(visitor.first);
    return now >= visitor.second;
  });
  FIRSTK_INVARIANT(
      std::cmp_equal(count(Presence::present),
                     std::ranges::count(members_, Presence::present, &Member::presence)));
  const bool backed_up = link_is_backed_up();
  for (WorkerId worker = 0; worker < size(); ++worker) {
    if (present(worker) && members_[worker].heard)
      recorder_.heard(worker, members_[worker].answered + 2 <= heartbeats_);
  }
  ++heartbeats_;
  for (WorkerId worker = 0; worker < size(); ++worker) {
    withdraw(worker, heartbeat_topic);
    send(worker, Heartbeat{.number = heartbeats_}, heartbeat_topic);
    if (present(worker)) count_silence(worker, backed_up, now);
  }
  return next_heartbeat_ = now + heartbeat_interval_;
}

// A worker whose bytes are arriving is running. If it has not answered our last two heartbeats,
// they or its answers are queued behind other traffic.
bool Membership::link_is_backed_up() const {
  return std::ranges::any_of(members_, [&](const Member& member) {
    return member.presence == Presence::present && member.heard &&
           member.answered + 2 <= heartbeats_;
  });
}

// On a full link TCP can starve one connection for as long as the others have data, and then waits
// up to as long again before it retries. So such silence earns patience rather than using it up,
// though not so much that the job would time out first.
void Membership::count_silence(WorkerId worker, bool backed_up, Time now) {
  Member& member = members_[worker];
  const double most_patience = std::min(settings_.timeout / 2 / heartbeat_interval_, 60.0);
  member.heard = false;
  if (backed_up) {
    if (missed_heartbeats - member.missed + 1 <= most_patience) --member.missed;
  } else if (++member.missed > missed_heartbeats) {
    lose(worker, Presence::silent,
         fmt::format("silent for {:.3g} s", missed_heartbeats * heartbeat_interval_), now);
  }
}

void Membership::send(WorkerId worker, const Message& message, Topic topic) {
  if (members_[worker].link != 0) outbox_.send(members_[worker].link, message, topic);
}

void Membership::withdraw(WorkerId worker, Topic topic) {
  if (members_[worker].link != 0) outbox_.withdraw(members_[worker].link, topic);
}

void Membership::dismiss() {
  dismissed_ = true;
  for (WorkerId worker = 0; !abandoned_ && worker < size(); ++worker) send(worker, Goodbye{}, {});
}

std::vector<double> Membership::memory() const {
  // No control group has the number 0, so that stands for the host itself.
  std::map<std::pair<std::string_view, std::uint64_t>, double> sharers;
  const auto pools_of = [](const Identity& identity) {
    std::vector<GroupMemory> pools = identity.group_memory;
    pools.push_back({0, identity.host_memory});
    return pools;
  };
  for (const Member& member : members_) {
    if (member.presence != Presence::present) continue;
    for (const GroupMemory& pool : pools_of(member.identity))
      ++sharers[{member.identity.host, pool.group}];
  }
  std::vector<double> bytes(size());
  for (WorkerId worker = 0; worker < size(); ++worker) {
    if (!present(worker)) continue;
    const Identity& own = identity(worker);
    auto least = static_cast<double>(own.memory_limit);
    for (const GroupMemory& pool : pools_of(own)) {
      least = std::min(least, static_cast<double>(pool.bytes) / sharers[{own.host, pool.group}]);
    }
    bytes[worker] = std::max(1.0, least);
  }
  return bytes;
}

std::string Membership::describe(std::span<const WorkerId> workers) const {
  constexpr std::size_t most_in_full = 8;
  std::string text;
  for (std::size_t index = 0; index < workers.size(); ++index) {
    const Member& member = members_[workers[index]];
    if (index >= most_in_full) {
      text += fmt::format(", {}", workers[index]);
      continue;
    }
    std::string facts;
    if (member.identity.pid != 0) {
      facts = fmt::format("pid {} on {}", member.identity.pid, member.identity.host);
    }
    if (member.presence != Presence::present) facts += (facts.empty() ? "" : ": ") + member.reason;
    text += fmt::format("{}worker {} ({})", index == 0 ? "" : ", ", workers[index], facts);
  }
  return text;
}

std::string Membership::locate(WorkerId worker, const std::string& error) const {
  std::string line = fmt::format("on {}: {}", identity(worker).host, error);
  std::ranges::replace_if(line, [](unsigned char letter) { return letter < ' '; }, ' ');
  return line;
}

bool Membership::must_wait_for_next_job(const Identity& identity) const {
  if (dismissed_) return abandoned_;
  const std::size_t rounds = recorder_.rounds();
  if (settings_.fixed_roster) return rounds > 0 || count(Presence::present) == size();
  // Under --keep, a worker that --straggle has killed dials again.
  const WorkerId former = identity.wanted_id;
  return former < size() && is_same_process(members_[former].identity, identity) &&
         std::isinf(settings_.pace_of(former, rounds).slowdown);
}

// A newcomer takes over a missing worker's role if there is one, and else adds to the workers.
std::optional<WorkerId> Membership::vacancy_for(const Identity& identity) {
  if (const WorkerId wanted = identity.wanted_id; wanted < size()) {
    if (!present(wanted) || is_same_process(members_[wanted].identity, identity)) return wanted;
  }
  for (const Presence presence : {Presence::awaited, Presence::gone, Presence::silent}) {
    for (WorkerId worker = 0; worker < size(); ++worker) {
      if (members_[worker].presence == presence) return worker;
    }
  }
  if (size() >= most_workers) return std::nullopt;
  members_.emplace_back();
  ++counts_[static_cast<std::size_t>(Presence::awaited)];
  return size() - 1;
}

Membership::Presence Membership::set_presence(WorkerId worker, Presence presence) {
  --counts_[static_cast<std::size_t>(members_[worker].presence)];
  ++counts_[static_cast<std::size_t>(presence)];
  return std::exchange(members_[worker].presence, presence);
}

void Membership::unlink(WorkerId worker) {
  const LinkId link = std::exchange(members_[worker].link, 0);
  if (link == 0) return;
  outbox_.close(link);
  by_link_.erase(link);
}

void Membership::join(WorkerId worker, bool fresh, Time now) {
  set_presence(worker, Presence::present);
  last_join_ = now;
  recorder_.joined(worker, members_[worker].identity, now);
  settings_.log(settings_.local() && fresh ? LogLevel::detail : LogLevel::info,
                fmt::format("{} {}", describe({&worker, 1}), fresh ? "joined" : "is back"));
  listener_.on_joined(worker, fresh, now);
}

void Membership::lose(WorkerId worker, Presence presence, const std::string& reason, Time now,
                      LogLevel level) {
  const Presence before = set_presence(worker, presence);
  members_[worker].reason = reason;
  if (before == Presence::silent || dismissed_) return;
  recorder_.lost(worker, reason, now);
  settings_.log(level, fmt::format("lost {}", describe({&worker, 1})));
  if (before == Presence::present) listener_.on_lost(worker, now);
}

}  // namespace firstk
