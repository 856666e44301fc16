#include "master/launch/launched_workers.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "lib/base/fail.h"
#include "master/launch/launch_options.h"

namespace firstk {

using Presence = Membership::Presence;

void LaunchedWorkers::start(const Settings& settings, const Address& bound, Time now) {
  settings_ = &settings;
  start_ = now;
  parent_thread_.emplace();
  for (EngineCall& call : plan_launch(settings, bound)) {
    Engine engine{std::move(call)};
    run(engine);
    engines_.push_back(std::move(engine));
  }
}

void LaunchedWorkers::run(Engine& engine) {
  // Only the text crosses threads. ThreadSanitizer cannot see who frees a shared exception.
  std::string failure;
  parent_thread_->run([&] {
    try {
      engine.process = std::make_unique<EngineProcess>(engine.call);
    } catch (const RunError& error) {
      failure = error.what();
    }
  });
  if (!failure.empty()) {
    fail<RunError>("{}; check that it is in PATH, or choose another @launch", failure);
  }
  ++engine.runs;
  engine.retry.reset();
}

Time LaunchedWorkers::watch(Membership& members, Time now) {
  if (engines_.empty()) return never;
  const bool anyone = members.count(Presence::present) > 0;
  any_joined_ = any_joined_ || anyone;
  if (now < next_look_) return next_look_;

  const bool may_retry = retries_may_help(members, now);
  for (Engine& engine : engines_) {
    if (!engine.given_up) look_after(engine, may_retry, now);
  }
  // A job that got going and has a public address may yet be given workers by hand.
  const bool others_may_come = any_joined_ && settings_->listen;
  if (ended_.size() == engines_.size() && !anyone && !others_may_come) {
    fail<RunError>("{}: {}; check @launch, and see all its output with @verbose",
                   any_joined_ ? "no worker is left" : "no worker joined",
                   ended_.front()->outcome());
  }
  if (anyone) write_off(members, now);
  return next_look_ = now + (members.count(Presence::awaited) > 0 ? 0.05 : 1);
}

// sshd drops connections only while it is busy with others, which then bring workers. Where none
// gets through, the cause is another.
bool LaunchedWorkers::retries_may_help(const Membership& members, Time now) {
  if (!is_template(settings_->launch) || members.count(Presence::awaited) == 0) return false;
  const Seconds patience = std::min(10.0, settings_->timeout / 2);
  const auto is_running = [](Engine& engine) { return !engine.process->ended(); };
  return now < std::max(start_, members.last_join()) + patience &&
         std::ranges::any_of(engines_, is_running);
}

void LaunchedWorkers::look_after(Engine& engine, bool may_retry, Time now) {
  constexpr int ssh_failed = 255;
  const bool has_ended = engine.process->ended();
  engine.process->relay(*settings_);
  if (!has_ended) return;
  if (!may_retry || engine.process->status() != ssh_failed) {
    engine.given_up = true;
    ended_.push_back(engine.process.get());
  } else if (!engine.retry) {
    // The pauses are random, so that the commands do not all come back at once.
    engine.retry = now + (random_.uniform() * std::min(std::ldexp(0.125, engine.runs), 2.0));
  } else if (now >= *engine.retry) {
    run(engine);
  }
}

// Of a template's commands, one that has written something is the likeliest to say what is wrong.
std::string LaunchedWorkers::describe_running() {
  std::string text;
  for (Engine& engine : engines_) {
    if (engine.process->ended()) continue;
    if (!engine.process->said().empty()) return engine.process->outcome();
    if (engines_.size() == 1 || !any_joined_) text = engine.process->outcome();
  }
  return text;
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
  for (Engine& engine : engines_) engine.process->ask_to_end();
  // mpirun pauses for a second between each of its three signals.
  wait_for_engines(4);
  ended_.clear();
  engines_.clear();
  parent_thread_.reset();
}

void LaunchedWorkers::wait_for_engines(Seconds patience) {
  const Time deadline = steady_time() + patience;
  for (Engine& engine : engines_) {
    while (!engine.process->ended() && steady_time() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

}  // namespace firstk
