#include "master/master.h"

#include <algorithm>
#include <map>

#include "lib/base/printable.h"
#include "lib/wire/wire_error.h"
#include "master/report/status.h"

namespace firstk {

namespace {

template <class... Kinds>
bool is_one_of(const Message& message) {
  return (std::holds_alternative<Kinds>(message) || ...);
}

}  // namespace

Master::Master(Outbox& outbox, const Settings& settings, Recorder& recorder)
    : recorder_(recorder),
      members_(outbox, settings, recorder, *this),
      directory_(members_, settings),
      mesh_(members_, directory_, settings, recorder),
      distributor_(members_, directory_, mesh_, settings, recorder),
      rounds_(members_, distributor_, settings, recorder),
      router_(mesh_, members_, settings, recorder) {}

void Master::on_open(LinkId link, const std::string& peer, Time now) {
  members_.on_open(link, peer, now);
}

void Master::on_message(LinkId link, Message message, Time now) {
  latest_time_ = now;
  const std::optional<WorkerId> worker = members_.hear(link, now);
  if (!worker) return members_.on_handshake(link, message, now);
  const Time first_byte = recorder_.link_use().on_message(*worker, now);
  if (const auto* reply = std::get_if<Reply>(&message))
    recorder_.replied(*worker, *reply, first_byte, now);
  if (is_one_of<Reply, Push, StepsDone, AuditAnswer, Unreachable, SlabTaken, SumSlab,
                ExchangeStatus, ErrandDone, SectionRequest, FunctionReport>(message)) {
    for (Driver* driver : drivers_) driver->on_message(*worker, message, now);
    // A mere sign of life is no progress of the job.
    const auto* status = std::get_if<ExchangeStatus>(&message);
    if (status != nullptr && status->number == 0) return;
  } else if (std::holds_alternative<Dialled>(message)) {
    // Links are tried again and again, which is no progress of the job.
    mesh_.on_message(*worker, message, now);
    return distributor_.on_link_news();
  } else if (take_news(*worker, message, now)) {
    for (Driver* driver : drivers_) driver->on_change();
  } else if (auto* relay = std::get_if<Relay>(&message)) {
    const WorkerId to = std::exchange(relay->peer, *worker);
    if (to < members_.size())
      members_.send(to, message, {Topic::Kind::channel, relay->parcel.channel});
  } else if (std::holds_alternative<Goodbye>(message)) {
    return members_.on_leave(*worker, now);
  } else if (const auto* heartbeat = std::get_if<Heartbeat>(&message)) {
    members_.on_heartbeat(*worker, heartbeat->number);
    if (!heartbeat->progressed) return;
  } else if (const auto* refusal = std::get_if<Refusal>(&message)) {
    throw WireError(printable(refusal->reason));
  } else {
    throw WireError("it sent a message that is not for a master");
  }
  last_progress_ = now;
}

bool Master::take_news(WorkerId from, Message& message, Time now) {
  if (const auto* stored = std::get_if<Stored>(&message)) {
    distributor_.on_stored(from, stored->data, now);
  } else if (const auto* fetched = std::get_if<Fetched>(&message)) {
    distributor_.on_fetched(from, *fetched);
  } else if (const auto* loaded = std::get_if<Loaded>(&message)) {
    distributor_.on_loaded(from, *loaded, now);
  } else if (auto* inventory = std::get_if<Inventory>(&message)) {
    distributor_.on_inventory(from, std::move(*inventory));
  } else if (auto* peer = std::get_if<Peer>(&message)) {
    directory_.on_answer(from, std::move(*peer));
    distributor_.on_link_news();
  } else {
    return false;
  }
  return true;
}

void Master::on_partial(LinkId link, Time now) {
  const std::optional<WorkerId> worker = members_.hear(link, now);
  if (!worker) return;
  recorder_.link_use().on_partial(*worker, now);
  last_progress_ = now;
}

void Master::on_close(LinkId link, const Closure& closure, Time now) {
  members_.on_close(link, closure.reason, now);
}

Time Master::on_time(Time now) {
  Time wake = members_.on_time(now);
  for (Driver* driver : drivers_) wake = std::min(wake, driver->on_time(now));
  return std::min(wake, distributor_.on_time(now));
}

void Master::on_joined(WorkerId worker, bool fresh, Time now) {
  last_progress_ = now;
  distributor_.on_joined(worker, fresh);
  if (fresh) directory_.forget(worker);
  for (Driver* driver : drivers_) driver->on_joined(worker, now);
}

void Master::on_lost(WorkerId worker, Time now) {
  distributor_.on_lost(worker);
  for (Driver* driver : drivers_) driver->on_lost(worker, now);
}

std::string Master::status() const {
  Progress progress = idle_ ? Progress{idle_stage} : progress_;
  progress.workers = static_cast<int>(members_.count(Membership::Presence::present));
  return describe_status(progress, recorder_.report(latest_time_, {}));
}

}  // namespace firstk
