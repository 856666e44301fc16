#include "master/exchange/roll_call.h"

#include <algorithm>
#include <utility>

namespace firstk {
namespace {

// Calls are counted rather than seconds, so a master that was itself held up blames nobody.
constexpr int calls_within_patience = 4;
// Beyond this, the calls would burden the master. The owners would also carry more than the others,
// and so answer later.
constexpr std::size_t most_asked = 32;

}  // namespace

RollCall::RollCall(Master& master, const std::set<WorkerId>& workers, Seconds vector_time,
                   Seconds cost, Seconds least_patience, Time now)
    : master_(&master) {
  patience_ = std::max(cost / 4, least_patience) + (2 * master.router().round_trip());
  if (patience_ >= vector_time || workers.size() > most_asked) return;
  next_call_ = now;
  for (const WorkerId worker : workers) asked_[worker] = 0;
}

void RollCall::vouch_for(WorkerId worker) {
  if (const auto found = asked_.find(worker); found != asked_.end()) found->second = 0;
}

std::set<WorkerId> RollCall::call(Time now) {
  if (now < next_call_) return {};
  next_call_ = now + (patience_ / calls_within_patience);
  const Time previous = std::exchange(last_call_, now);
  std::set<WorkerId> silent;
  std::size_t doubtful = 0;
  for (auto& [worker, unanswered] : asked_) {
    if (master_->members().last_heard(worker) >= previous) unanswered = 0;
    // Its answers wait behind its early addends, which fill its link.
    if (now < master_->router().sends_until(worker) + patience_) {
      unanswered = 0;
      continue;
    }
    if (unanswered >= calls_within_patience) silent.insert(worker);
    if (unanswered > 1) ++doubtful;
    // Later calls make TCP notice at once that an earlier one was lost.
    if (unanswered >= calls_within_patience) continue;
    master_->members().send(worker, ExchangePoll{}, {});
    ++unanswered;
  }
  return 3 * doubtful <= asked_.size() ? silent : std::set<WorkerId>{};
}

}  // namespace firstk
