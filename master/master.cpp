#include "master/master.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "lib/base/printable.h"
#include "lib/wire/wire_error.h"
#include "master/report/ideal_time.h"
#include "master/report/status.h"

namespace firstk {

Master::Master(Outbox& outbox, const Settings& settings, Recorder& recorder)
    : settings_(settings),
      recorder_(recorder),
      members_(outbox, settings, recorder, *this),
      distributor_(members_, settings, recorder),
      directory_(members_, settings),
      reply_due_(settings.workers) {}

void Master::on_open(LinkId link, const std::string& peer, Time now) {
  members_.on_open(link, peer, now);
}

void Master::on_message(LinkId link, Message message, Time now) {
  latest_time_ = now;
  const std::optional<WorkerId> worker = members_.hear(link, now);
  if (!worker) return members_.on_handshake(link, message, now);
  const Time first_byte = recorder_.link_use().on_message(*worker, now);
  if (auto* reply = std::get_if<Reply>(&message)) {
    recorder_.replied(*worker, reply->spent, first_byte);
    on_reply(*worker, std::move(*reply), now);
  } else if (const auto* stored = std::get_if<Stored>(&message)) {
    distributor_.on_stored(*worker, stored->data, now);
    if (driver_ != nullptr) driver_->on_change();
  } else if (auto* inventory = std::get_if<Inventory>(&message)) {
    distributor_.on_inventory(*worker, std::move(*inventory));
    if (driver_ != nullptr) driver_->on_change();
  } else if (auto* peer = std::get_if<Peer>(&message)) {
    directory_.on_answer(*worker, std::move(*peer));
    if (driver_ != nullptr) driver_->on_change();
  } else if (is_for_conductor(message)) {
    if (driver_ != nullptr) driver_->on_message(*worker, std::move(message), now);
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

void Master::on_partial(LinkId link, Time now) {
  const std::optional<WorkerId> worker = members_.hear(link, now);
  if (!worker) return;
  recorder_.link_use().on_partial(*worker, now);
  last_progress_ = now;
}

void Master::on_close(LinkId link, const std::string& reason, Time now) {
  members_.on_close(link, reason, now);
}

Time Master::on_time(Time now) {
  Time wake = members_.on_time(now);
  if (running_) {
    wake = std::min(wake, running_->round.on_time(now));
    send_orders();
    if (now >= running_->start_the_rest) start_the_rest();
    wake = std::min(wake, running_->start_the_rest);
  }
  if (driver_ != nullptr) wake = std::min(wake, driver_->on_time(now));
  wake = std::min(wake, distributor_.on_time(now));
  if (running_) running_->round.state().grow();
  return wake;
}

void Master::drop(DataId data) {
  distributor_.drop(data, !members_.abandoned());
  if (listener_data_ == data) listener_.reset();
}

void Master::start_round(RoundRequest task, Time now) {
  PlacedData& data = distributor_.prepare_round(task.data, now);
  listener_ = task.listener;
  listener_data_ = task.data;
  Round round(RoundState(recorder_.rounds(), data.placement(), data.rates(), now),
              std::move(task.schedule), *task.decoder, task.partial);
  running_ = std::make_unique<Running>(recorder_.rounds(), std::move(task), std::move(round));
  recorder_.start_round();

  RoundState& state = running_->round.state();
  IdealTime ideal;
  bool any_killed_by_injection = false;
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    if (!members_.present(worker)) continue;
    state.admit(worker);
    const Pace pace = settings_.pace_of(worker, running_->id);
    ideal.add_worker(pace);
    any_killed_by_injection = any_killed_by_injection || std::isinf(pace.slowdown);
  }
  running_->ideal = ideal.of(running_->task.useful_flops);
  running_->round.start(now);
  running_->started.resize(members_.size());
  send_orders();
  // Workers without units are told of the round only if it lasts long enough to need helpers.
  running_->start_the_rest = now + hold_off;
  if (any_killed_by_injection) start_the_rest();
}

void Master::end_round(Time now) {
  RoundState& state = running_->round.state();
  if (running_->round.decoded()) recorder_.finish_round(state.start(), now, running_->ideal);
  if (listener_) listener_->on_end(now);
  state.cancel_all(now);
  std::vector<double>& rates = distributor_.data(running_->task.data).rates();
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    members_.withdraw(worker, round_topic);
    rates[worker] = state.backlog(worker).rate_to_remember();
    reply_due_[worker] =
        members_.present(worker) && running_->started[worker] && !state.backlog(worker).awake();
  }
  send_orders();
  record_spans(true);
  running_.reset();
}

bool Master::expects_replies() const {
  return std::find(reply_due_.begin(), reply_due_.end(), true) != reply_due_.end();
}

void Master::on_joined(WorkerId worker, bool fresh, Time now) {
  distributor_.on_joined(worker, fresh);
  if (fresh) directory_.forget(worker);
  if (driver_ != nullptr) driver_->on_change();
  reply_due_.resize(members_.size());
  last_progress_ = now;
  if (!running_) return;
  running_->round.state().grow();
  running_->started.resize(members_.size());
  send_start(worker, {});
  running_->round.on_joined(worker, now);
}

void Master::on_lost(WorkerId worker, Time now) {
  distributor_.on_lost(worker);
  if (driver_ != nullptr) driver_->on_lost(worker);
  reply_due_[worker] = false;
  if (!running_) return;
  running_->round.on_lost(worker, now);
  record_spans();
}

std::string Master::status() const {
  Progress progress = idle_ ? Progress{idle_stage} : progress_;
  progress.workers = static_cast<int>(members_.count(Membership::Presence::present));
  return describe_status(progress, recorder_.report(latest_time_, {}));
}

void Master::on_reply(WorkerId worker, Reply reply, Time now) {
  recorder_.computed(worker, reply.round, reply.flops);
  if (reply.round + 1 == recorder_.rounds()) reply_due_[worker] = false;
  if (listener_) listener_->on_reply(worker, reply, now);
  if (running_ && reply.round == running_->id &&
      reply.attempt == running_->round.state().attempt()) {
    running_->round.on_reply(worker, std::move(reply.results), now);
  }
}

void Master::send_start(WorkerId worker, std::vector<UnitId> units) {
  const RoundRequest& task = running_->task;
  running_->started[worker] = true;
  members_.withdraw(worker, round_topic);
  if (task.coded) {
    for (const UnitId unit : running_->round.state().placement().held[worker])
      running_->supplied.erase(unit);
  }
  std::optional<CodedOrder> coded = coded_order(units);
  members_.send(worker,
                Start{running_->id, task.data, settings_.pace_of(worker, running_->id),
                      std::move(units), task.operand, task.gradient, std::move(coded)},
                round_topic);
}

std::optional<CodedOrder> Master::coded_order(std::span<const UnitId> units) {
  const std::optional<CodedTask>& task = running_->task.coded;
  if (!task) return std::nullopt;
  const RoundState& state = running_->round.state();
  CodedOrder order = task->order();
  order.attempt = state.attempt();
  for (const UnitId unit : units) {
    const std::size_t symbol = state.placement().units[unit].symbol;
    if (running_->supplied.insert(unit).second)
      order.operands.push_back({unit, symbol, task->operand(symbol)});
  }
  return order;
}

void Master::send_orders() {
  std::map<WorkerId, Steer> orders = running_->round.state().take_orders();
  // Who is told first tends to reply first, and a scheme that takes the first must hear from all.
  const WorkerId first = running_->task.partial.lenient ? running_->id % members_.size() : 0;
  for (auto next = orders.lower_bound(first); !orders.empty(); next = orders.erase(next)) {
    if (next == orders.end()) next = orders.begin();
    auto& [worker, order] = *next;
    distributor_.hurry(running_->task.data, order.append);
    order.round = running_->id;
    if (running_->started[worker]) {
      if (!order.append.empty()) order.coded = coded_order(order.append);
      members_.send(worker, std::move(order), round_topic);
    } else {
      send_start(worker, std::move(order.append));
    }
  }
  record_spans();
}

void Master::start_the_rest() {
  running_->start_the_rest = never;
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    if (members_.present(worker) && !running_->started[worker]) send_start(worker, {});
  }
}

void Master::record_spans(bool round_is_over) {
  if (running_->task.coded && !round_is_over) return;
  const std::vector<BusySpan> spans = running_->round.state().take_spans();
  double flops_per_entry = running_->task.flops_per_entry;
  if (running_->task.coded) {
    std::size_t entries = 0;
    for (const BusySpan& span : spans) entries += span.useful_entries;
    flops_per_entry = entries > 0 ? running_->task.useful_flops / static_cast<double>(entries) : 0;
  }
  for (const BusySpan& span : spans) recorder_.was_busy(span, flops_per_entry);
}

}  // namespace firstk
