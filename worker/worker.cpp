#include "worker/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "firstk/error.h"
#include "lib/base/option_names.h"
#include "lib/base/printable.h"
#include "lib/wire/wire_error.h"
#include "worker/python/function_runner.h"

namespace firstk {

Worker::Worker(PeerOutbox& outbox, Settings settings, RetainedState retained)
    : outbox_(outbox),
      settings_(std::move(settings)),
      kept_(std::move(retained)),
      inventory_{kept_.store.keep_lasting(), kept_.shards} {
  settings_.identity.has_inventory = !inventory_.holdings.empty() || !inventory_.shards.empty();
}

void Worker::on_open(LinkId link, const std::string& peer, Time now) {
  if (peers_.is_open()) return peers_.on_open(link, peer, now);
  link_.id = link;
  master_ = peer;
  settings_.identity.is_remote = !is_loopback_address(peer);
  // Only the panels of remote workers are fetched, apart from chunks.
  kept_.store.checksum_all_panels(settings_.identity.is_remote);
  silence_ = {settings_.timeout, now};
  link_.send(Hello{});
}

void Worker::on_message(LinkId link, Message message, Time now) {
  if (link != link_.id) return peers_.on_message(link, std::move(message), now);
  silence_.restart(now);
  time_sheet_.on_message(now);
  const auto refuse = [&](State state, std::string_view reason) {
    stop(state, fmt::format("the master at {} refused this worker: {}", master_, reason));
  };
  if (const auto* refusal = std::get_if<Refusal>(&message)) {
    refuse(State::refused, printable(refusal->reason));
  } else if (std::holds_alternative<WrongSecret>(message)) {
    refuse(State::wrong_secret, spell_options(secrets_differ));
  } else if (std::holds_alternative<Goodbye>(message)) {
    stop(State::dismissed);
    kept_ = {};
  } else if (state_ == State::joining) {
    join(message, now);
  } else if (state_ == State::serving) {
    attempt([&] { serve(message, now); });
  }
}

void Worker::on_partial(LinkId link, Time now) {
  if (link != link_.id) return peers_.on_partial(link);
  silence_.restart(now);
  time_sheet_.on_partial(now);
  progressed_ = true;
}

void Worker::on_close(LinkId link, const Closure& closure, Time /*now*/) {
  if (link != link_.id) return peers_.on_close(link, closure.reason);
  State state = State::cut_off;
  if (closure.cause == Closure::Cause::out_of_memory) state = State::failed;
  if (closure.cause == Closure::Cause::closed_by_peer && state_ == State::joining)
    state = State::turned_away;
  stop(state, fmt::format("lost the master at {}: {}", master_, closure.reason));
}

Time Worker::on_time(Time now) {
  if (silence_.expired(now)) {
    stop(State::cut_off,
         phrase("the master at {} was silent for {} s; see @timeout", master_, settings_.timeout));
  }
  Time task_due = never;
  Time input_due = never;
  if (task_) attempt([&] { task_due = task_->on_time(now); });
  if (running()) {
    attempt([&] {
      input_due = loads_.on_time(now);
      input_due = std::min(input_due, reader_.on_time(now));
    });
  }
  if (task_ && task_->killed_by_injection()) stop(State::killed_by_injection);
  if (!running()) return never;

  if (now >= next_heartbeat_) {
    if (peers_.take_progress() || (task_ && task_->progressing(now))) progressed_ = true;
    link_.withdraw(heartbeat_topic);
    link_.send(Heartbeat{std::exchange(progressed_, false), heartbeat_heard_}, heartbeat_topic);
    next_heartbeat_ = now + welcome_.heartbeat_interval;
  }
  return std::min({task_due, input_due, next_heartbeat_, peers_.on_time(now), dialler_.on_time(now),
                   silence_.next_look()});
}

bool Worker::can_compute() const {
  return (running() && reader_.can_compute()) || (task_ && task_->can_compute());
}

void Worker::compute(Time now, const std::function<void(PacedWork&)>& advance) {
  progressed_ = true;
  attempt([&] {
    const std::shared_ptr<PacedWork> work =
        reader_.can_compute() ? reader_.next_work() : task_->next_work();
    in_slice_ = work;
    work->begin_slice(now);
    advance(*work);
    work->end_slice();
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

void Worker::join(const Message& message, Time now) try {
  if (const auto answer = handshake_.answer(message, settings_.secret, settings_.identity)) {
    return link_.send(*answer);
  }
  welcome_ = std::get<Welcome>(message);
  state_ = State::serving;
  next_heartbeat_ = now + welcome_.heartbeat_interval;
  settings_.timeout = std::max(settings_.timeout, missed_heartbeats * welcome_.heartbeat_interval);
  silence_ = {settings_.timeout, now};
  outbox_.trust(link_.id);
  if (settings_.context.runner) settings_.context.runner->forget_all();
  if (settings_.identity.has_inventory) link_.send(std::exchange(inventory_, {}));
} catch (const SecretsDiffer& fault) {
  stop(State::wrong_secret, fmt::format("lost the master at {}: {}", master_, fault.what()));
}

void Worker::serve(Message& message, Time now) {
  if (auto* panel = std::get_if<Panel>(&message)) {
    link_.send(Stored{panel->data});
    transfers_.cancel(*panel, now);
    kept_.store.add(std::move(*panel), now);
  } else if (auto* fetch = std::get_if<Fetch>(&message)) {
    transfers_.fetch(std::move(*fetch), now);
  } else if (const auto* drop = std::get_if<Drop>(&message)) {
    transfers_.cancel(*drop, now);
    loads_.cancel(*drop);
    if (drop->units.empty() && task_ && task_->data() == drop->data) {
      replace_task(nullptr, now);
      if (relay_.number() == broadcast_in_use_) relay_.forget();
      sums_.begin_round({});
    }
    kept_.store.drop(*drop);
  } else if (auto* shard = std::get_if<Shard>(&message)) {
    if (kept_.shards.size() == 2) kept_.shards.erase(kept_.shards.begin());
    kept_.shards.push_back(std::move(*shard));
  } else if (auto* status = std::get_if<Status>(&message)) {
    status_ = std::move(status->text);
    stop(State::dismissed);
  } else if (auto* relay = std::get_if<Relay>(&message)) {
    peers_.deliver(relay->peer, std::move(relay->parcel), now);
  } else if (auto* definition = std::get_if<DefineFunction>(&message)) {
    if (settings_.context.runner) settings_.context.runner->define(std::move(*definition));
  } else if (const auto* heartbeat = std::get_if<Heartbeat>(&message)) {
    heartbeat_heard_ = heartbeat->number;
  } else if (!exchange(message) && !read_input(message, now)) {
    obey(message, now);
  }
}

bool Worker::exchange(Message& message) {
  if (const auto* order = std::get_if<OpenPort>(&message)) {
    open_port(*order);
  } else if (const auto* dial = std::get_if<Dial>(&message)) {
    dialler_.follow(*dial);
  } else if (auto* pass_on = std::get_if<PassOn>(&message)) {
    relay_.follow(std::move(*pass_on));
  } else if (const auto* slab = std::get_if<OperandSlab>(&message)) {
    relay_.pass_on(*slab);
  } else if (auto* sum = std::get_if<SumOrder>(&message)) {
    sums_.follow(std::move(*sum));
  } else if (const auto* addends = std::get_if<SumSlab>(&message)) {
    sums_.add(any_worker, *addends);
  } else if (const auto* poll = std::get_if<ExchangePoll>(&message)) {
    const ExchangeStatus status =
        poll->number == relay_.number() ? relay_.status() : sums_.status();
    link_.send(status.number == poll->number ? status : ExchangeStatus{poll->number});
  } else {
    return false;
  }
  return true;
}

bool Worker::read_input(Message& message, Time now) {
  if (auto* note = std::get_if<InputNote>(&message)) {
    if (note->content.kind.empty()) loads_.forget(note->input);
    reader_.learn(std::move(*note));
  } else if (auto* copy = std::get_if<SectionCopy>(&message)) {
    reader_.take(std::move(*copy));
  } else if (auto* errand = std::get_if<Errand>(&message)) {
    reader_.run(std::move(*errand));
  } else if (auto* load = std::get_if<Load>(&message)) {
    transfers_.cancel(load->header, now);
    loads_.load(std::move(*load), now);
  } else {
    return false;
  }
  return true;
}

void Worker::open_port(const OpenPort& order) {
  if (peers_.is_open()) throw WireError("the master asked for a second port");
  Address address;
  try {
    address = outbox_.open_port(link_.id, order.host);
  } catch (const Error&) {
    // Port 0 says that it has none, so the master carries what its peers would send.
    address = {"", 0};
  }
  peers_.open({welcome_.id, settings_.secret + order.token, Address::parse(master_).host, link_.id,
               welcome_.heartbeat_interval});
  link_.send(Peer{welcome_.id, address.host, address.port});
}

void Worker::obey(Message& order, Time now) {
  if (task_ && task_->follow(order, now)) return;
  // These only continue a task, and that one has ended.
  if (std::holds_alternative<Steer>(order) || std::holds_alternative<RunSteps>(order)) return;
  if (auto* round = std::get_if<Start>(&order); round != nullptr && round->broadcast != 0) {
    // Peers may bring the next operand sooner than this order comes. Its round is then over.
    if (round->broadcast < relay_.number()) return;
    round->operand = relay_.operand(round->broadcast);
    broadcast_in_use_ = round->broadcast;
  }
  const TaskHost host{kept_.store, settings_.context, peers_, link_, time_sheet_, sums_};
  const auto start = [&](auto& body) -> std::unique_ptr<WorkerTask> {
    if constexpr (requires { start_task(host, body, now); })
      return start_task(host, std::move(body), now);
    throw WireError("the master sent a message that is not for a worker");
  };
  std::unique_ptr<WorkerTask> task = std::visit(start, order);
  if (task->killed_by_injection()) return stop(State::killed_by_injection);
  replace_task(std::move(task), now);
}

void Worker::replace_task(std::unique_ptr<WorkerTask> successor, Time now) {
  if (task_) task_->end(now, successor.get());
  task_ = std::move(successor);
}

void Worker::leave() {
  if (!running()) return;
  link_.withdraw(round_topic);
  link_.send(Goodbye{});
  stop(State::dismissed);
}

void Worker::resign(const std::string& reason) {
  link_.send(Refusal{reason});
  stop(State::failed, fmt::format("worker {} gave up: {}", welcome_.id, reason));
}

void Worker::stop(State state, std::string failure) {
  if (!running()) return;
  state_ = state;
  failure_ = std::move(failure);
  task_.reset();
  outbox_.close(link_.id);
}

}  // namespace firstk
