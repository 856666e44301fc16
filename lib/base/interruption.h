#pragma once

#include <functional>

namespace firstk {

/// While it lives, long passes over the input on this thread call `check` now and then, which may
/// throw to end them. A wait for workers has ClusterOptions::on_progress for that.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<void()> check);
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

  /// Calls the check of the innermost scope, if there is one.
  static void poll();

 private:
  std::function<void()> check_;
  InterruptionScope* outer_;
};

}  // namespace firstk
