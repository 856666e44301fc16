#include "worker/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "firstk/error.h"
#include "lib/base/printable.h"
#include "lib/wire/wire_error.h"

namespace firstk {

Worker::Worker(PeerOutbox& outbox, Settings settings, RetainedState retained)
    : outbox_(outbox),
      settings_(std::move(settings)),
      kept_(std::move(retained)),
      inventory_{kept_.store.keep_lasting(), kept_.shards} {
  settings_.identity.has_inventory = !inventory_.holdings.empty() || !inventory_.shards.empty();
}

void Worker::on_open(LinkId link, const std::string& peer, Time now) {
  if (peers_) return peers_->on_open(link, peer, now);
  link_ = link;
  master_ = peer;
  silence_ = {settings_.timeout, now};
  outbox_.send(link_, Hello{}, {});
}

void Worker::on_message(LinkId link, Message message, Time now) {
  if (peers_ && link != link_) return peers_->on_message(link, std::move(message), now);
  silence_.restart(now);
  time_sheet_.on_message(now);
  if (const auto* refusal = std::get_if<Refusal>(&message)) {
    stop(State::failed, fmt::format("the master at {} refused this worker: {}", master_,
                                    printable(refusal->reason)));
  } else if (std::holds_alternative<Goodbye>(message)) {
    stop(State::dismissed);
    kept_ = {};
  } else if (state_ == State::joining) {
    join(message, now);
  } else if (state_ == State::serving) {
    serve(message, now);
  }
}

void Worker::on_partial(LinkId link, Time now) {
  if (peers_ && link != link_) return peers_->on_partial(link);
  silence_.restart(now);
  time_sheet_.on_partial(now);
  progressed_ = true;
}

void Worker::on_close(LinkId link, const std::string& reason, Time now) {
  if (peers_ && link != link_) return peers_->on_close(link, reason, now);
  stop(State::cut_off, fmt::format("lost the master at {}: {}", master_, reason));
}

Time Worker::on_time(Time now) {
  if (silence_.expired(now)) {
    stop(State::cut_off, fmt::format("the master at {} was silent for {} s; see --timeout", master_,
                                     settings_.timeout));
  }
  const Time task_due = run_task(now);
  if (!running()) return never;
  if (round_) {
    if (auto reply = round_->poll(now)) send_reply(std::move(*reply), now);
  }
  // Work that its pace holds back counts as computing too.
  time_sheet_.set_computing(round_ && (can_compute() || round_->next_poll() != never), now);
  if (now >= next_heartbeat_) {
    if (task_ && peers_ && peers_->take_progress()) progressed_ = true;
    const bool progressed = std::exchange(progressed_, false) ||
                            (round_ && round_->progressing(now)) ||
                            (task_ && task_->runner().progressing(now));
    outbox_.withdraw(link_, heartbeat_topic);
    outbox_.send(link_, Heartbeat{progressed, heartbeat_heard_}, heartbeat_topic);
    next_heartbeat_ = now + welcome_.heartbeat_interval;
  }
  return std::min({round_ ? round_->next_poll() : never, next_heartbeat_, task_due,
                   peers_ ? peers_->on_time(now) : never, silence_.next_look()});
}

// Results that come faster than the network takes them would pile up in memory.
bool Worker::can_compute() const {
  if (task_) return task_->runner().can_compute();
  return round_ && round_->can_compute() && outbox_.unsent(link_) < 2;
}

void Worker::compute(Time now) {
  progressed_ = true;
  attempt([&] {
    if (task_) return task_->runner().compute(now);
    if (round_) round_->compute(now);
  });
}

void Worker::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    resign("it ran out of memory");
  } catch (const std::exception& error) {
    resign(error.what());
  }
}

void Worker::join(const Message& message, Time now) {
  if (const auto answer = handshake_.answer(message, settings_.secret, settings_.identity)) {
    return outbox_.send(link_, *answer, {});
  }
  welcome_ = std::get<Welcome>(message);
  state_ = State::serving;
  next_heartbeat_ = now + welcome_.heartbeat_interval;
  settings_.timeout = std::max(settings_.timeout, missed_heartbeats * welcome_.heartbeat_interval);
  silence_ = {settings_.timeout, now};
  outbox_.trust(link_);
  if (settings_.identity.has_inventory) outbox_.send(link_, std::exchange(inventory_, {}), {});
}

void Worker::serve(Message& message, Time now) {
  if (const auto* start = std::get_if<Start>(&message)) {
    start_round(*start, now);
  } else if (const auto* steer = std::get_if<Steer>(&message)) {
    if (round_ && round_->round() == steer->round) follow(*steer, now);
  } else if (auto* panel = std::get_if<Panel>(&message)) {
    outbox_.send(link_, Stored{panel->data}, {});
    kept_.store.add(std::move(*panel), now);
  } else if (const auto* drop = std::get_if<Drop>(&message)) {
    if (round_ && round_->data() == drop->data && drop->units.empty()) end_round(now);
    if (task_ && task_->data() == drop->data && drop->units.empty()) end_task();
    kept_.store.drop(*drop);
  } else if (auto* shard = std::get_if<Shard>(&message)) {
    if (kept_.shards.size() == 2) kept_.shards.erase(kept_.shards.begin());
    kept_.shards.push_back(std::move(*shard));
  } else if (auto* status = std::get_if<Status>(&message)) {
    status_ = std::move(status->text);
    stop(State::dismissed);
  } else if (const auto* order = std::get_if<OpenPort>(&message)) {
    attempt([&] { open_port(*order); });
  } else if (std::holds_alternative<Iterate>(message) ||
             std::holds_alternative<JoinTeam>(message) ||
             std::holds_alternative<RunSteps>(message) || std::holds_alternative<Audit>(message)) {
    attempt([&] { obey(message, now); });
  } else if (auto* relay = std::get_if<Relay>(&message)) {
    attempt([&] { on_peer_message(relay->peer, std::move(relay->segment), now); });
  } else if (const auto* heartbeat = std::get_if<Heartbeat>(&message)) {
    heartbeat_heard_ = heartbeat->number;
  } else {
    throw WireError("it sent a message that is not for a worker");
  }
}

void Worker::on_peer_message(WorkerId from, Message message, Time now) {
  if (task_) task_->on_peer_message(from, std::move(message), now);
}

void Worker::on_peer_lost(WorkerId peer, const std::string& reason, Time /*now*/) {
  if (task_ && task_->on_peer_lost(peer)) outbox_.send(link_, Unreachable{peer, reason}, {});
}

void Worker::open_port(const OpenPort& order) {
  if (peers_) throw WireError("the master asked for a second port");
  const Address address = outbox_.open_port(link_, order.host);
  PeerLinks::Listener& listener = *this;
  peers_ = std::make_unique<PeerLinks>(
      outbox_,
      PeerLinks::Settings{welcome_.id, settings_.secret + order.token, Address::parse(master_).host,
                          link_, welcome_.heartbeat_interval},
      listener);
  outbox_.send(link_, Peer{welcome_.id, address.host, address.port}, {});
}

void Worker::obey(Message& order, Time now) {
  if ((task_ && task_->follow(order, now)) || std::holds_alternative<RunSteps>(order)) return;
  end_round(now);
  end_task();
  const TaskHost host{kept_.store, settings_.context, peers_,
                      [this](const Message& message) { outbox_.send(link_, message, {}); }};
  if (auto* join = std::get_if<JoinTeam>(&order)) {
    task_ = team_task(host, std::move(*join));
  } else if (auto* audit = std::get_if<Audit>(&order)) {
    task_ = audit_task(host, std::move(*audit), now);
  } else {
    task_ = iterating_task(host, std::get<Iterate>(order).data);
    task_->follow(order, now);
  }
}

Time Worker::run_task(Time now) {
  if (!task_) return never;
  Time due = never;
  attempt([&] {
    task_->runner().poll(now);
    if (!task_->killed_by_injection()) due = task_->on_time(now);
    due = std::min(due, task_->runner().next_poll());
  });
  if (task_ && task_->killed_by_injection()) stop(State::killed_by_injection);
  return due;
}

void Worker::end_task() {
  if (peers_) peers_->withdraw();
  task_.reset();
}

void Worker::start_round(const Start& start, Time now) {
  end_task();
  if (std::isinf(start.pace.slowdown)) return stop(State::killed_by_injection);
  try {
    auto workload = start.gradient
                        ? gradient_workload(*start.gradient, start.operand, settings_.context)
                    : start.coded ? polynomial_workload()
                                  : product_workload(start.operand);
    end_round(now, std::make_unique<RoundTask>(kept_.store, start, std::move(workload), now));
  } catch (const RunError& error) {
    resign(error.what());
  }
}

void Worker::follow(const Steer& steer, Time now) {
  if (steer.coded) {
    if (auto last = round_->follow(*steer.coded, now)) say_last(std::move(*last), now);
  }
  round_->steer(steer, now);
}

void Worker::end_round(Time now, std::unique_ptr<RoundTask> successor) {
  if (round_) say_last(round_->abandon(now, successor.get()), now);
  round_ = std::move(successor);
}

void Worker::send_reply(Reply reply, Time now) {
  reply.spent = time_sheet_.take(now);
  outbox_.send(link_, std::move(reply), round_topic);
}

void Worker::say_last(Reply reply, Time now) {
  outbox_.withdraw(link_, round_topic);
  if (reply.flops > 0) send_reply(std::move(reply), now);
}

void Worker::leave() {
  if (!running()) return;
  outbox_.withdraw(link_, round_topic);
  outbox_.send(link_, Goodbye{}, {});
  stop(State::dismissed);
}

void Worker::resign(const std::string& reason) {
  outbox_.send(link_, Refusal{reason}, {});
  stop(State::failed, fmt::format("worker {} gave up: {}", welcome_.id, reason));
}

void Worker::stop(State state, std::string failure) {
  if (!running()) return;
  state_ = state;
  failure_ = std::move(failure);
  round_.reset();
  task_.reset();
  outbox_.close(link_);
}

}  // namespace firstk
