#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "lib/base/mutex.h"
#include "lib/base/time.h"

namespace firstk {

/// A lock on some sockets, and a thread that serves them while their owner stays away.
///
/// The owner's thread serves the sockets itself as long as it can, so that a short round costs no
/// hand-over between threads. Once it has left the lock free for a whole pause, the stand-in takes
/// the lock, and gives it back as soon as the owner asks for it.
class FIRSTK_LOCKING(capability("mutex")) StandIn {
 public:
  struct Duties {
    Seconds pause = 0;
    /// Serves the sockets, with the lock held, until the flag is set.
    std::function<void(const std::atomic<bool>& wanted)> serve;
    /// Ends a wait inside `serve`. It is called without the lock.
    std::function<void()> interrupt;
  };

  ~StandIn() { stop(); }

  /// Starts the thread and runs `first` on it. Returns after that, or throws what it threw.
  void start(Duties duties, const std::function<void()>& first = [] {});
  void stop() noexcept;

  void lock() FIRSTK_LOCKING(acquire_capability(), no_thread_safety_analysis);
  void unlock() FIRSTK_LOCKING(release_capability(), no_thread_safety_analysis);
  void assume_held() const FIRSTK_LOCKING(assert_capability()) {}
  /// Throws what `serve` has thrown since the last call, if anything.
  void rethrow_failure() FIRSTK_LOCKING(requires_capability(this), no_thread_safety_analysis);

 private:
  void watch();

  Duties duties_;
  Mutex mutex_;
  std::atomic<bool> wanted_ = false;
  /// How often the owner has left.
  std::atomic<std::uint64_t> departures_ = 0;
  std::exception_ptr failure_ FIRSTK_GUARDED_BY(mutex_);
  std::promise<void> stopping_;
  std::thread thread_;
};

}  // namespace firstk
