#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <thread>
#include <utility>
#include "lib/base/mutex.h"

namespace firstk {

/// A thread that lives as long as the object. The kernel ties a child process to the thread that
/// started it, and the host program's own threads may end at any time.
class LastingThread {
 public:
  LastingThread() : thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  /// Returns once `work` has run there, or throws what it threw. One caller at a time.
  void run(const std::function<void()>& work) {
    std::packaged_task<void()> task(work);
    std::future<void> done = task.get_future();
    {
      const Lock lock(mutex_);
      task_ = std::move(task);
    }
    has_task_.notify_one();
    done.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    const Lock lock(mutex_);
    const auto has_task = [&] {
      mutex_.assume_held();
      return task_.valid();
    };
    while (has_task_.wait(mutex_, stop, has_task)) std::exchange(task_, {})();
  }

  Mutex mutex_;
  std::condition_variable_any has_task_;
  std::packaged_task<void()> task_ FIRSTK_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace firstk
