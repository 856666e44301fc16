#include "master/drivers/round/round_state.h"

#include <algorithm>
#include "lib/base/invariant.h"

namespace firstk {

RoundState::RoundState(RoundId round, Placement& placement, const RecentRates& rates, Time start)
    : round_(round),
      placement_(placement),
      start_(start),
      has_steady_rates_(rates.are_steady),
      present_(placement.workers()),
      queued_(placement.units.size()) {
  backlogs_.reserve(rates.last.size());
  for (const double rate : rates.last) backlogs_.emplace_back(rate);
  stripes_.reserve(placement.stripes.size());
  for (const Stripe& stripe : placement.stripes) {
    stripes_.push_back({stripe.threshold(), std::vector<bool>(stripe.symbols)});
  }
}

bool RoundState::anyone_present() const {
  return std::find(present_.begin(), present_.end(), true) != present_.end();
}

std::set<WorkerId> RoundState::absent() const {
  std::set<WorkerId> workers;
  for (WorkerId worker = 0; worker < present_.size(); ++worker) {
    if (!present_[worker]) workers.insert(worker);
  }
  return workers;
}

bool RoundState::obtainable(UnitId unit) const {
  const Unit& held = placement_.units[unit];
  return !queued_[unit] && !held.retired && present_[held.worker] &&
         wanted(held.stripe, held.symbol);
}

Time RoundState::finish_of(UnitId queued_unit, Time now) const {
  return backlogs_[placement_.units[queued_unit].worker].finish_of(queued_unit, now,
                                                                   typical_rate());
}

Time RoundState::finish_if_given(WorkerId worker, UnitId unit, Time now) const {
  return placement_.units[unit].wait +
         backlogs_[worker].finish_with(work_of(unit), now, typical_rate());
}

void RoundState::assign(UnitId unit, Time now) {
  const WorkerId worker = placement_.units[unit].worker;
  FIRSTK_INVARIANT(!queued_[unit] && present_[worker]);
  queued_[unit] = true;
  backlogs_[worker].append({unit, work_of(unit)}, now);
  orders_[worker].append.push_back(unit);
}

void RoundState::cancel(UnitId unit, Time now) {
  const WorkerId worker = placement_.units[unit].worker;
  Backlog& backlog = backlogs_[worker];
  queued_[unit] = false;
  backlog.cancel(unit, now);
  if (backlog.empty()) spans_.push_back({worker, backlog.silent_since(), now});
  Steer& order = orders_[worker];
  if (std::erase(order.append, unit) == 0) order.cancel.push_back(unit);
}

void RoundState::assign_copy(UnitId unit, WorkerId worker, Time now) {
  Unit copy = placement_.units[unit];
  copy.worker = worker;
  copy.spare = true;
  copy.incoming = false;
  const std::optional<UnitId> known = placement_.find(copy, worker);
  const UnitId id = known ? *known : placement_.add(copy);
  grow();
  placement_.units[id].retired = false;
  if (!queued_[id]) assign(id, now);
}

void RoundState::grow() {
  present_.resize(placement_.workers());
  backlogs_.resize(placement_.workers(), Backlog(0));
  queued_.resize(placement_.units.size());
}

void RoundState::start_again(std::size_t stripe, std::size_t threshold, Packed workload, Time now) {
  ++attempt_;
  workload_ = std::move(workload);
  for (BusySpan& span : spans_) span.useful_entries = 0;
  reopen(stripe);
  require(stripe, threshold);
  for (const UnitId unit : placement_.stripes[stripe].units) {
    if (queued_[unit]) cancel(unit, now);
    if (!placement_.units[unit].spare && obtainable(unit)) assign(unit, now);
  }
}

void RoundState::remove(WorkerId worker, Time now) {
  present_[worker] = false;
  while (!backlogs_[worker].empty()) cancel(backlogs_[worker].items().back().unit, now);
  backlogs_[worker] = Backlog(0);
}

void RoundState::cancel_all(Time now) {
  for (const Backlog& backlog : backlogs_) {
    while (!backlog.empty()) cancel(backlog.items().back().unit, now);
  }
}

void RoundState::hear(WorkerId worker, Time now) {
  Backlog& backlog = backlogs_[worker];
  const Time since = backlog.empty() ? now : backlog.silent_since();
  busy_ += now - since;
  reply_span_ = spans_.size();
  spans_.push_back({worker, since, now});
  backlog.hear(now);
}

bool RoundState::answer(UnitId unit) {
  const Unit& held = placement_.units[unit];
  queued_[unit] = false;
  backlogs_[held.worker].answer(unit, work_of(unit));
  answered_ += work_of(unit);
  if (!wanted(held.stripe, held.symbol)) return false;
  stripes_[held.stripe].received[held.symbol] = true;
  --stripes_[held.stripe].lacking;
  spans_[reply_span_].useful_entries += held.entries;
  return true;
}

void RoundState::reopen(std::size_t stripe) {
  const Stripe& whole = placement_.stripes[stripe];
  stripes_[stripe] = {whole.threshold(), std::vector<bool>(whole.symbols)};
}

void RoundState::put_new_units_first() {
  for (auto& [worker, order] : orders_) {
    order.goes_first = !order.append.empty();
    backlogs_[worker].bring_forward(order.append);
  }
}

bool RoundState::is_consistent() const {
  std::ptrdiff_t in_backlogs = 0;
  for (WorkerId worker = 0; worker < backlogs_.size(); ++worker) {
    for (const Backlog::Item& item : backlogs_[worker].items()) {
      if (!queued_[item.unit] || !present_[worker]) return false;
      ++in_backlogs;
    }
  }
  return in_backlogs == std::count(queued_.begin(), queued_.end(), true);
}

// A panel without entries still takes some time.
double RoundState::work_of(UnitId unit) const {
  return static_cast<double>(placement_.units[unit].entries) + 1;
}

// Before any reply, a tiny rate still ranks the workers by their queues.
double RoundState::typical_rate() const { return answered_ > 0 ? busy_ / answered_ : 1e-12; }

}  // namespace firstk
