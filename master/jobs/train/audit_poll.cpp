#include "master/jobs/train/audit_poll.h"

#include <algorithm>

#include "master/schemes/resending.h"

namespace firstk {
namespace {

/// A healthy worker on a busy machine may wait this long for its turn.
constexpr Seconds least_audit_wait = 0.05;

class AuditPoll final : public Driver {
 public:
  AuditPoll(Master& master, Time now, Seconds patience, std::size_t dispensable)
      : master_(master),
        number_(master.new_number()),
        dispensable_(dispensable),
        start_(now),
        deadline_(now + patience) {
    master_.attach(*this);
  }
  AuditPoll(const AuditPoll&) = delete;
  AuditPoll& operator=(const AuditPoll&) = delete;
  ~AuditPoll() override { master_.detach(*this); }

  void ask(const std::set<WorkerId>& workers, Audit order) {
    order.number = number_;
    const Message message = std::move(order);
    for (const WorkerId worker : workers) {
      if (!master_.members().present(worker)) continue;
      awaited_.insert(worker);
      master_.members().send(worker, message, round_topic);
    }
  }

  [[nodiscard]] Session::Goal goal() const {
    return {[this] { return awaited_.empty() ? -never : deadline_; }, [] { return 1.0; },
            [this](WorkerId worker) { return awaited_.contains(worker); }};
  }

  std::map<WorkerId, AuditAnswer> take_answers() { return std::move(answers_); }

  void on_message(WorkerId from, Message& message, Time now) override {
    auto* answer = std::get_if<AuditAnswer>(&message);
    if (answer == nullptr || answer->number != number_ || awaited_.erase(from) == 0) return;
    answers_[from] = std::move(*answer);
    const Seconds elapsed = now - start_;
    if (awaited_.size() > dispensable_) {
      deadline_ = now + patience_before_resending(elapsed);
      return;
    }
    // A worker that has been silent through the last rounds has had some of its time already.
    Time since = -never;
    for (const WorkerId worker : awaited_)
      since = std::max(since, std::min(now, master_.rounds().silent_since(worker)));
    deadline_ = since + std::max(least_audit_wait, elapsed);
  }
  void on_lost(WorkerId worker, Time /*now*/) override { awaited_.erase(worker); }

 private:
  Master& master_;
  std::uint64_t number_;
  std::size_t dispensable_;
  Time start_;
  Time deadline_;
  std::set<WorkerId> awaited_;
  std::map<WorkerId, AuditAnswer> answers_;
};

}  // namespace

std::map<WorkerId, AuditAnswer> poll_workers(Session& session, const std::set<WorkerId>& workers,
                                             Audit order, Seconds patience,
                                             std::size_t dispensable) {
  const Session::Locked master = session.lock();
  AuditPoll poll(*master, session.now(), patience, dispensable);
  poll.ask(workers, std::move(order));
  master.await(poll.goal());
  return poll.take_answers();
}

}  // namespace firstk
