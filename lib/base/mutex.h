#pragma once

#include <mutex>

// With these, Clang's -Wthread-safety finds a field that is used without its lock.
#ifdef __clang__
#define FIRSTK_LOCKING(...) __attribute__((__VA_ARGS__))
#else
#define FIRSTK_LOCKING(...)
#endif
#define FIRSTK_GUARDED_BY(mutex) FIRSTK_LOCKING(guarded_by(mutex))

namespace firstk {

/// A standard mutex with the annotations that libstdc++ lacks.
template <class Standard>
class FIRSTK_LOCKING(capability("mutex")) Annotated {
 public:
  void lock() FIRSTK_LOCKING(acquire_capability()) { mutex_.lock(); }
  bool try_lock() FIRSTK_LOCKING(try_acquire_capability(true)) { return mutex_.try_lock(); }
  void unlock() FIRSTK_LOCKING(release_capability()) { mutex_.unlock(); }
  /// Tells the analysis that the lock is held, in a callback that it cannot follow.
  void assume_held() const FIRSTK_LOCKING(assert_capability()) {}

 private:
  Standard mutex_;
};

using Mutex = Annotated<std::mutex>;
using RecursiveMutex = Annotated<std::recursive_mutex>;

template <class Lockable>
class FIRSTK_LOCKING(scoped_lockable) Lock {
 public:
  explicit Lock(Lockable& mutex) FIRSTK_LOCKING(acquire_capability(mutex)) : mutex_(mutex) {
    mutex.lock();
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() FIRSTK_LOCKING(release_capability()) { mutex_.unlock(); }

 private:
  Lockable& mutex_;
};

}  // namespace firstk
