#include "master/drivers/round/round_driver.h"

#include <cmath>

#include "master/drivers/round/help_first.h"
#include "master/report/ideal_time.h"

namespace firstk {

const Round& RoundDriver::start(DataId data, RoundRequest request, Time now) {
  PlacedData& placed = distributor_.prepare_round(data, now);
  data_ = data;
  listener_ = request.listener;
  const bool is_check = request.is_check;
  // The speeds of paced rounds say nothing about a check.
  const RecentRates unknown_rates{std::vector<double>(is_check ? placed.rates().last.size() : 0)};
  if (request.routing.attempt == 0) {
    round_ = is_check ? next_check_++ : recorder_.rounds();
    if (!is_check) recorder_.start_round(now);
  }
  RoundState fresh(round_, placed.placement(), is_check ? unknown_rates : placed.rates(), now);
  fresh.set_up(request.routing.attempt, request.workload, request.routing.cost_of_help);
  Round round(std::move(fresh), std::move(request.schedule), *request.decoder, request.partial);
  running_ = std::make_unique<Running>(std::move(request), std::move(round));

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
    if (!is_left_out(worker)) state.admit(worker);
    const Pace pace = pace_of(worker);
    ideal.add_worker(pace);
    any_must_die = any_must_die || std::isinf(pace.slowdown);
  }
  ideal_ = is_check ? std::nullopt : std::optional(ideal.of(running_->request.useful_flops));
  running_->round.start(now, running_->request.routing.kept);
  call_in_if_alone(now);
  send_orders();
  // Workers without units are told of the round only if it lasts long enough to need helpers.
  running_->start_the_rest = now + hold_off;
  if (any_must_die) start_the_rest();
  return running_->round;
}

RoundDriver::Outcome RoundDriver::end(Time now) {
  RoundState& state = grown_state();
  const bool counts = !running_->request.is_check;
  Outcome outcome{running_->request.routing.keepers};
  for (const WorkerId worker : outcome.keepers) {
    if (state.backlog(worker).awake()) outcome.awake_keepers.insert(worker);
  }
  for (const auto& [stripe, unit] : running_->round.kept()) outcome.kept.push_back(unit);
  if (listener_) listener_->on_end(now);
  state.cancel_all(now);
  std::vector<double> rates(counts ? members_.size() : 0);
  if (counts) replies_due_.clear();
  for (WorkerId worker = 0; worker < members_.size(); ++worker) {
    members_.withdraw(worker, round_topic);
    if (!counts) continue;
    rates[worker] = state.backlog(worker).rate_to_remember();
    if (members_.present(worker) && running_->started[worker] && !state.backlog(worker).awake()) {
      replies_due_.insert(worker);
      if (state.backlog(worker).silent_since() <= state.start())
        silent_since_.emplace(worker, state.start());
    }
  }
  // A later try mostly names results that were kept, which says nothing about speeds.
  if (counts && running_->request.routing.attempt == 0)
    distributor_.data(data_).rates().update(std::move(rates));
  send_orders();
  record_spans();
  running_.reset();
  return outcome;
}

void RoundDriver::record(Time start, Time end) {
  if (!ideal_) return;
  recorder_.finish_round(start, end, *ideal_);
  distributor_.observe(data_, std::exchange(efforts_, {}), end - start);
}

void RoundDriver::forget(DataId data) {
  if (data == data_) listener_.reset();
}

void RoundDriver::on_message(WorkerId from, Message& message, Time now) {
  auto* reply = std::get_if<Reply>(&message);
  if (reply == nullptr) return;
  silent_since_.erase(from);
  if (reply->round + 1 == recorder_.rounds()) replies_due_.erase(from);
  if (reply->round < recorder_.rounds()) {
    efforts_.resize(members_.size());
    efforts_[from].flops += reply->flops;
    efforts_[from].busy += reply->spent.computing;
  }
  if (listener_) listener_->on_reply(from, *reply, now);
  if (running_ && reply->round == grown_state().round() &&
      reply->attempt == running_->round.state().attempt()) {
    const RoundRequest::Routing& routing = running_->request.routing;
    // A worker that was lost in between has since been told to drop what it kept.
    if (!routing.keepers.contains(from))
      std::erase_if(reply->results, std::mem_fn(&Result::is_kept));
    running_->round.on_reply(from, std::move(reply->results), now);
    put_off_reserve(now);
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
  silent_since_.erase(worker);
  if (!running_) return;
  running_->request.routing.holders.erase(worker);
  running_->request.routing.reserve.erase(worker);
  do_without(worker, now);
}

void RoundDriver::leave_out(WorkerId worker, Time now) {
  if (running_->round.decoded()) return;
  running_->request.routing.reserve.insert(worker);
  do_without(worker, now);
  // Until the first result, nothing says how long the others should take.
  if (running_->round.fraction_decoded() > 0) put_off_reserve(now);
  send_orders();
}

void RoundDriver::do_without(WorkerId worker, Time now) {
  RoundState& state = grown_state();
  running_->request.routing.keepers.erase(worker);
  const bool sends_early = running_->request.routing.sends_early;
  if (sends_early) running_->round.give_up_kept(worker);
  running_->round.on_lost(worker, now);
  if (sends_early) state.put_new_units_first();
  call_in_if_alone(now);
  if (running_->request.flops_per_entry) record_spans();
}

void RoundDriver::put_off_reserve(Time now) {
  const RoundRequest::Routing& routing = running_->request.routing;
  const Seconds elapsed = now - running_->round.state().start();
  if (!routing.reserve.empty())
    running_->reserve_due = now + std::max({0.1, 2 * elapsed, 4 * routing.cost_of_help});
}

Time RoundDriver::on_time(Time now) {
  if (!running_) return never;
  grown_state();
  if (now >= running_->reserve_due) {
    running_->reserve_due = never;
    call_in(running_->request.routing.reserve, now);
  }
  const Time wake = running_->round.on_time(now);
  send_orders();
  if (now >= running_->start_the_rest) start_the_rest();
  return std::min({wake, running_->start_the_rest, running_->reserve_due});
}

bool RoundDriver::is_left_out(WorkerId worker) const {
  const RoundRequest& request = running_->request;
  return request.excluded.contains(worker) || request.routing.reserve.contains(worker);
}

void RoundDriver::call_in(std::set<WorkerId>& workers, Time now) {
  RoundState& state = running_->round.state();
  for (const WorkerId worker : std::exchange(workers, {})) {
    if (!members_.present(worker) || running_->round.decoded()) continue;
    send_start(worker, {});
    running_->round.on_joined(worker, now);
    for (const UnitId unit : state.placement().held[worker]) {
      if (!state.placement().units[unit].spare && state.available(unit)) state.assign(unit, now);
    }
  }
}

void RoundDriver::call_in_if_alone(Time now) {
  RoundRequest& request = running_->request;
  for (std::set<WorkerId>* workers : {&request.routing.reserve, &request.excluded}) {
    if (!running_->round.state().anyone_present()) call_in(*workers, now);
  }
}

RoundState& RoundDriver::grown_state() {
  running_->started.resize(members_.size());
  running_->round.state().grow();
  return running_->round.state();
}

Pace RoundDriver::pace_of(WorkerId worker) const {
  return running_->request.is_check ? Pace{}
                                    : settings_.pace_of(worker, running_->round.state().round(),
                                                        recorder_.job().round_flops);
}

WorkOrder RoundDriver::work_order(std::span<const UnitId> units) {
  const RoundRequest& request = running_->request;
  const RoundState& state = running_->round.state();
  WorkOrder order{state.workload(), state.attempt(), request.report_progress};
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
  const RoundRequest::Routing& routing = running_->request.routing;
  const bool keeps = routing.keepers.contains(worker);
  const std::size_t ungathered =
      keeps && routing.sends_early ? count_ungathered(state.placement(), units) : 0;
  const bool has_operand = routing.holders.contains(worker);
  members_.send(worker,
                Start{state.round(), data_, pace_of(worker), std::move(units),
                      has_operand ? Block{} : running_->request.operand, std::move(work),
                      has_operand ? routing.broadcast : 0, keeps, ungathered},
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
    if (members_.present(worker) && !running_->started[worker] && !is_left_out(worker))
      send_start(worker, {});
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
