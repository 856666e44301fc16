#include "worker/tasks/round_task.h"

#include <algorithm>
#include <utility>

namespace firstk {

std::unique_ptr<WorkerTask> start_task(const TaskHost& host, const Start& order, Time now) {
  return std::make_unique<RoundTask>(host, order, now);
}

RoundTask::RoundTask(const TaskHost& host, const Start& start, Time now)
    : WorkerTask(start.data),
      host_(host),
      pace_(start.pace),
      workload_(workload_for(start, host.context)),
      unit_part_(1 / std::max(1.0, static_cast<double>(start.units.size()))),
      last_deadline_(now),
      end_of_delay_(now + pace_.delay),
      reply_{start.round},
      reply_owed_(start.units.empty()),
      keeps_results_(start.keeps_results),
      gathering_(workload_->gathers()),
      last_reply_(now),
      attempt_start_(now) {
  note_pace(pace_);
  take(start.work, now);
  // A round whose sum has failed starts again, and what was kept need not be computed twice.
  host_.sums.begin_round(keeps_results_ ? std::optional(start.round) : std::nullopt);
  reply_.results = host_.sums.kept();
  std::set<UnitId> done;
  for (const Result& result : reply_.results) {
    done.insert(result.unit);
    done.insert(result.folded.begin(), result.folded.end());
    reply_owed_ = has_ungathered_result_ = true;
  }
  for (const UnitId unit : start.units) {
    if (ungathered_.size() < start.ungathered) ungathered_.push_back(unit);
    if (!done.contains(unit)) queue_.push_back({unit, now});
  }
}

void RoundTask::take(const WorkOrder& order, Time now) {
  if (order.attempt != reply_.attempt) {
    queue_.clear();
    workload_->take_results();
    ungathered_results_.clear();
    abandon(now);
    reply_.attempt = order.attempt;
    attempt_start_ = now;
    progress_due_ = order.report_progress ? now + progress_interval(0) : never;
  }
  workload_->follow(order);
}

bool RoundTask::follow(Message& order, Time now) {
  const auto* steer = std::get_if<Steer>(&order);
  if (steer == nullptr || steer->round != reply_.round) return false;
  if (steer->work) take(*steer->work, now);
  for (const UnitId unit : steer->cancel) {
    std::erase_if(queue_, [&](const Queued& queued) { return queued.unit == unit; });
    if (running_ && running_->queued.unit == unit) cancel_running(now);
  }
  auto place = steer->goes_first ? queue_.begin() : queue_.end();
  for (const UnitId unit : steer->append) place = std::next(queue_.insert(place, {unit, now}));
  if (!steer->goes_first) {
    gathering_ = false;
  } else if (steer->append.size() <= most_ungathered) {
    ungathered_.insert(ungathered_.end(), steer->append.begin(), steer->append.end());
  }
  // The master gives more work only to a worker that has shown that it is awake.
  if (is_idle()) reply_owed_ = true;
  return true;
}

Time RoundTask::on_time(Time now) {
  if (running_ && running_->poll(now)) finish_running();
  if (running_ && now >= progress_due_) {
    count_flops(running_->done_by(now));
    reply_owed_ = true;
    progress_due_ = now + progress_interval(now - attempt_start_);
  }
  if (now >= reply_due()) {
    // What is still gathered is owed later.
    reply_owed_ = gathering_ && !is_idle();
    has_ungathered_result_ = false;
    last_reply_ = now;
    std::vector<Result> results = std::exchange(ungathered_results_, {});
    if (!reply_owed_) std::ranges::move(workload_->take_results(), std::back_inserter(results));
    for (Result& result : results) {
      if (keeps_results_) host_.sums.keep(result);
      reply_.results.push_back(std::move(result));
    }
    send_reply(now);
  }
  const Time due =
      running_ ? std::min({running_->next_poll(), progress_due_, reply_due()}) : reply_due();
  // Work that its pace holds back counts as computing too.
  host_.time_sheet.set_computing(due != never || can_compute(), now);
  return due;
}

void RoundTask::end(Time now, WorkerTask* successor) {
  abandon(now, dynamic_cast<RoundTask*>(successor));
  host_.time_sheet.set_computing(false, now);
}

bool RoundTask::can_compute() const {
  // Results that come faster than the network takes them would pile up in memory.
  if (host_.master.outbox.unsent(host_.master.id) >= 2) return false;
  return running_ ? running_->can_compute() : first_ready() != queue_.end();
}

std::shared_ptr<PacedWork> RoundTask::next_work() {
  if (!running_) running_ = std::make_shared<Running>(begin_unit());
  return running_;
}

bool RoundTask::progressing(Time now) const { return running_ && running_->progressing(now); }

void RoundTask::abandon(Time now, RoundTask* successor) {
  if (running_) cancel_running(now);
  if (running_ && successor != nullptr) successor->running_ = std::exchange(running_, nullptr);
  if (running_) drop_running(now);
  host_.master.withdraw(round_topic);
  if (reply_.flops > 0) send_reply(now);
}

// Units may be queued before their panels have arrived.
std::deque<RoundTask::Queued>::const_iterator RoundTask::first_ready() const {
  return std::find_if(queue_.begin(), queue_.end(), [&](const Queued& queued) {
    return host_.store.find(data(), queued.unit) != nullptr;
  });
}

RoundTask::Running RoundTask::begin_unit() {
  const auto ready = first_ready();
  const Queued queued = *ready;
  queue_.erase(ready);
  const std::shared_ptr<PanelStore::Held> held = host_.store.find(data(), queued.unit);
  Work work = workload_->begin(held);
  const double from = unit_part_ * begun_++;
  const double slowdown = pace_.slowdown_over(from, from + unit_part_);
  const Time start = std::max({last_deadline_, end_of_delay_, queued.arrival, held->arrival});
  return {{std::move(work), pace_.flops_per_second, slowdown, start}, queued, held};
}

void RoundTask::count_flops(double fraction) {
  if (fraction <= running_->counted) return;
  reply_.flops += (fraction - std::exchange(running_->counted, fraction)) * running_->work().flops;
}

void RoundTask::send_reply(Time now) {
  reply_.spent = host_.time_sheet.take(now);
  host_.master.send(std::exchange(reply_, {reply_.round, 0, {}, reply_.attempt}), round_topic);
}

void RoundTask::finish_running() {
  last_deadline_ = running_->deadline();
  count_flops(1);
  Block result = running_->work().computation->result();
  if (const std::optional<Message> note = workload_->take_note()) host_.master.send(*note);
  if (running_->wanted && running_->work().answers) {
    reply_owed_ = true;
    if (gathering_ && std::ranges::count(ungathered_, running_->queued.unit) > 0) {
      ungathered_results_.push_back({running_->queued.unit, std::move(result)});
      has_ungathered_result_ = true;
    } else {
      workload_->keep(*running_->held, std::move(result));
    }
  } else if (running_->wanted) {
    queue_.push_front(running_->queued);
  } else if (queue_.empty()) {
    reply_owed_ = true;
  }
  running_.reset();
}

void RoundTask::cancel_running(Time now) {
  if (running_->work().lasting && running_->done_by(now) > 0.5) {
    running_->wanted = false;
  } else {
    drop_running(now);
  }
}

void RoundTask::drop_running(Time now) {
  count_flops(running_->done_by(now));
  last_deadline_ = now;
  running_.reset();
}

Time RoundTask::reply_due() const {
  if (!reply_owed_) return never;
  if (has_ungathered_result_ || is_idle()) return end_of_delay_;
  return gathering_ ? never : std::max(end_of_delay_, last_reply_ + reply_window);
}

}  // namespace firstk
