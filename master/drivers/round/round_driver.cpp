#include "master/drivers/round/round_driver.h"

#include <cmath>

#include "master/report/ideal_time.h"

namespace firstk {

const Round& RoundDriver::start(DataId data, RoundRequest request, Time now) {
  PlacedData& placed = distributor_.prepare_round(data, now);
  data_ = data;
  listener_ = request.listener;
  const bool is_check = request.is_check;
  // The speeds of paced rounds say nothing about a check.
  const std::vector<double> unknown_rates(is_check ? placed.rates().size() : 0);
  Round round(RoundState(is_check ? next_check_++ : recorder_.rounds(), placed.placement(),
                         is_check ? unknown_rates : placed.rates(), now),
              std::move(request.schedule), *request.decoder, request.partial);
  running_ = std::make_unique<Running>(std::move(request), std::move(round));
  if (!is_check) recorder_.start_round();

  RoundState& state = grown_state();
  const std::vector<Stripe>& stripes = placed.placement().stripes;
  for (std::size_t stripe = 0; running_->request.needs_every_panel && stripe < stripes.size();
       ++stripe) {
    state.require(stripe, stripes[stripe].panels.size());
  }
  IdealTime ideal;
  bool any_must_die = false;
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    if (!members_.present(worker) || running_->request.excluded.contains(worker)) continue;
    state.admit(worker);
    const Pace pace = pace_of(worker);
    ideal.add_worker(pace);
    any_must_die = any_must_die || std::isinf(pace.slowdown);
  }
  running_->ideal = ideal.of(running_->request.useful_flops);
  running_->round.start(now);
  admit_excluded_if_alone(now);
  send_orders();
  // Workers without units are told of the round only if it lasts long enough to need helpers.
  running_->start_the_rest = now + hold_off;
  if (any_must_die) start_the_rest();
  return running_->round;
}

void RoundDriver::end(Time now) {
  RoundState& state = grown_state();
  const bool counts = !running_->request.is_check;
  if (counts && running_->round.decoded())
    recorder_.finish_round(state.start(), now, running_->ideal);
  if (listener_) listener_->on_end(now);
  state.cancel_all(now);
  std::vector<double>& rates = distributor_.data(data_).rates();
  if (counts) replies_due_.clear();
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    members_.withdraw(worker, round_topic);
    if (!counts) continue;
    rates[worker] = state.backlog(worker).rate_to_remember();
    if (members_.present(worker) && running_->started[worker] && !state.backlog(worker).awake()) {
      replies_due_.insert(worker);
    }
  }
  send_orders();
  record_spans();
  running_.reset();
}

void RoundDriver::forget(DataId data) {
  if (data == data_) listener_.reset();
}

void RoundDriver::on_message(WorkerId from, Message& message, Time now) {
  auto* reply = std::get_if<Reply>(&message);
  if (reply == nullptr) return;
  if (reply->round + 1 == recorder_.rounds()) replies_due_.erase(from);
  if (listener_) listener_->on_reply(from, *reply, now);
  if (running_ && reply->round == grown_state().round() &&
      reply->attempt == running_->round.state().attempt()) {
    running_->round.on_reply(from, std::move(reply->results), now);
  }
}

void RoundDriver::on_joined(WorkerId worker, Time now) {
  if (!running_) return;
  grown_state();
  send_start(worker, {});
  if (!running_->request.excluded.contains(worker)) running_->round.on_joined(worker, now);
}

void RoundDriver::on_lost(WorkerId worker, Time now) {
  replies_due_.erase(worker);
  if (!running_) return;
  grown_state();
  running_->round.on_lost(worker, now);
  admit_excluded_if_alone(now);
  if (running_->request.flops_per_entry) record_spans();
}

Time RoundDriver::on_time(Time now) {
  if (!running_) return never;
  grown_state();
  const Time wake = running_->round.on_time(now);
  send_orders();
  if (now >= running_->start_the_rest) start_the_rest();
  return std::min(wake, running_->start_the_rest);
}

void RoundDriver::admit_excluded_if_alone(Time now) {
  if (running_->round.state().anyone_present()) return;
  for (const WorkerId worker : std::exchange(running_->request.excluded, {})) {
    if (members_.present(worker)) running_->round.on_joined(worker, now);
  }
}

RoundState& RoundDriver::grown_state() {
  running_->started.resize(members_.size());
  running_->round.state().grow();
  return running_->round.state();
}

Pace RoundDriver::pace_of(WorkerId worker) const {
  return running_->request.is_check ? Pace{}
                                    : settings_.pace_of(worker, running_->round.state().round());
}

WorkOrder RoundDriver::work_order(std::span<const UnitId> units) {
  const RoundRequest& request = running_->request;
  const RoundState& state = running_->round.state();
  WorkOrder order{state.attempt() > 0 ? state.workload() : request.workload, state.attempt(),
                  request.report_progress};
  for (const UnitId unit : units) {
    if (!request.operand_of || !running_->supplied.insert(unit).second) continue;
    const std::size_t symbol = state.placement().units[unit].symbol;
    order.operands.push_back({unit, symbol, request.operand_of(symbol)});
  }
  return order;
}

void RoundDriver::send_start(WorkerId worker, std::vector<UnitId> units) {
  const RoundState& state = running_->round.state();
  running_->started[worker] = true;
  members_.withdraw(worker, round_topic);
  if (running_->request.operand_of) {
    for (const UnitId unit : state.placement().held[worker]) running_->supplied.erase(unit);
  }
  WorkOrder work = work_order(units);
  members_.send(worker,
                Start{state.round(), data_, pace_of(worker), std::move(units),
                      running_->request.operand, std::move(work)},
                round_topic);
}

void RoundDriver::send_orders() {
  RoundState& state = running_->round.state();
  const RoundRequest& request = running_->request;
  std::map<WorkerId, Steer> orders = state.take_orders();
  // Who is told first tends to reply first, and a scheme that takes the first must hear from all.
  const WorkerId first = request.partial.lenient ? state.round() % members_.size() : 0;
  for (auto next = orders.lower_bound(first); !orders.empty(); next = orders.erase(next)) {
    if (next == orders.end()) next = orders.begin();
    auto& [worker, order] = *next;
    distributor_.hurry(data_, order.append);
    order.round = state.round();
    if (!running_->started[worker]) {
      send_start(worker, std::move(order.append));
      continue;
    }
    if (!order.append.empty() && (request.operand_of || state.attempt() > 0))
      order.work = work_order(order.append);
    members_.send(worker, std::move(order), round_topic);
  }
  if (request.flops_per_entry) record_spans();
}

void RoundDriver::start_the_rest() {
  running_->start_the_rest = never;
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    if (members_.present(worker) && !running_->started[worker]) send_start(worker, {});
  }
}

void RoundDriver::record_spans() {
  const RoundRequest& request = running_->request;
  const std::vector<BusySpan> spans = running_->round.state().take_spans();
  if (request.is_check) return;
  double entries = 0;
  for (const BusySpan& span : spans) entries += static_cast<double>(span.useful_entries);
  const double per_entry =
      request.flops_per_entry.value_or(entries > 0 ? request.useful_flops / entries : 0);
  for (const BusySpan& span : spans) recorder_.was_busy(span, per_entry);
}

}  // namespace firstk
