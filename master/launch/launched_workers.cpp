#include "master/launch/launched_workers.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "lib/base/fail.h"

namespace firstk {

using Presence = Membership::Presence;

void LaunchedWorkers::start(const Settings& settings, const Address& bound) {
  settings_ = &settings;
  for (const EngineCall& call : plan_launch(settings, bound)) {
    try {
      engines_.emplace_back(call);
    } catch (const RunError& error) {
      fail<RunError>("{}; check that it is in PATH, or choose another --launch", error.what());
    }
  }
}

Time LaunchedWorkers::watch(Membership& members, Time now) {
  if (engines_.empty()) return never;
  const bool anyone = members.count(Presence::present) > 0;
  any_joined_ = any_joined_ || anyone;
  if (now < next_look_) return next_look_;

  for (EngineProcess& engine : engines_) {
    if (std::find(ended_.begin(), ended_.end(), &engine) != ended_.end()) continue;
    if (engine.ended()) ended_.push_back(&engine);
    engine.relay(*settings_);
  }
  // A job that got going and has a public address may yet be given workers by hand.
  const bool others_may_come = any_joined_ && settings_->listen;
  if (ended_.size() == engines_.size() && !anyone && !others_may_come) {
    fail<RunError>("{}: {}; check --launch, and see all its output with --verbose",
                   any_joined_ ? "no worker is left" : "no worker joined",
                   ended_.front()->outcome());
  }
  if (anyone) write_off(members, now);
  return next_look_ = now + (members.count(Presence::awaited) > 0 ? 0.05 : 1);
}

// Ids go by order of arrival, so the workers that never come are those with the last ids.
void LaunchedWorkers::write_off(Membership& members, Time now) {
  const std::size_t workers_each = settings_->workers / engines_.size();
  for (WorkerId worker = settings_->workers; worker-- > 0;) {
    const std::size_t accounted_for = members.count(Presence::gone) / workers_each;
    if (members.count(Presence::awaited) == 0 || accounted_for >= ended_.size()) return;
    members.on_exit(worker, ended_[accounted_for]->outcome(), now);
  }
}

void LaunchedWorkers::end() {
  // A step that ends by itself is on record as completed, not cancelled.
  wait_for_engines(any_joined_ ? 1 : 0);
  for (EngineProcess& engine : engines_) engine.ask_to_end();
  // mpirun pauses for a second between each of its three signals.
  wait_for_engines(4);
  ended_.clear();
  engines_.clear();
}

void LaunchedWorkers::wait_for_engines(Seconds patience) {
  const Time deadline = steady_time() + patience;
  for (EngineProcess& engine : engines_) {
    while (!engine.ended() && steady_time() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

}  // namespace firstk
