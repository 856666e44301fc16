#include "lib/base/stand_in.h"

#include <chrono>
#include <csignal>
#include <utility>

namespace firstk {

void StandIn::start(Duties duties, const std::function<void()>& first) {
  duties_ = std::move(duties);
  std::packaged_task<void()> task(first);
  std::future<void> done = task.get_future();
  thread_ = std::thread([this, begin = std::move(task)]() mutable {
    // The host program's signals are for its own threads.
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    begin();
    watch();
  });
  done.get();
}

void StandIn::stop() noexcept {
  if (!thread_.joinable()) return;
  stopping_.set_value();
  wanted_ = true;
  duties_.interrupt();
  thread_.join();
}

void StandIn::lock() {
  if (mutex_.try_lock()) return;
  wanted_ = true;
  duties_.interrupt();
  mutex_.lock();
  wanted_ = false;
}

void StandIn::unlock() {
  ++departures_;
  mutex_.unlock();
}

void StandIn::rethrow_failure() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void StandIn::watch() {
  const std::chrono::duration<Seconds> pause(duties_.pause);
  const std::future<void> stopped = stopping_.get_future();
  for (std::uint64_t seen = 0; stopped.wait_for(pause) == std::future_status::timeout;) {
    if (std::exchange(seen, departures_.load()) != seen) continue;
    if (!mutex_.try_lock()) continue;
    try {
      if (!failure_) duties_.serve(wanted_);
    } catch (...) {
      failure_ = std::current_exception();
    }
    mutex_.unlock();
  }
}

}  // namespace firstk
