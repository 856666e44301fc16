#pragma once

#include <string>
#include <string_view>

#include "firstk/options.h"
#include "lib/base/mutex.h"
#include "lib/base/time.h"

namespace firstk::cli {

/// Standard error: log lines, and below them a progress bar where it is a terminal.
class Console {
 public:
  /// Throws InputError where both are set.
  Console(bool quiet, bool verbose);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase_bar(); }

  [[nodiscard]] bool shows_progress() const { return terminal_; }

  void log(LogLevel level, std::string_view text);
  void show(const Progress& progress);
  /// Shown after the bar.
  void set_note(std::string note) { note_ = std::move(note); }
  void erase_bar();

 private:
  LogLevel least_;
  bool terminal_;
  std::string note_;
  Time start_ = steady_time();
  Mutex mutex_;
  bool bar_shown_ FIRSTK_GUARDED_BY(mutex_) = false;
};

}  // namespace firstk::cli
