#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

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
      const std::lock_guard lock(mutex_);
      task_ = std::move(task);
    }
    has_task_.notify_one();
    done.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_task_.wait(lock, stop, [&] { return task_.valid(); })) std::exchange(task_, {})();
  }

  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::packaged_task<void()> task_;
  std::jthread thread_;
};

}  // namespace firstk
