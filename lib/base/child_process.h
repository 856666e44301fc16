#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace firstk {

/// A program that runs in a process group of its own, and is killed with the object or when the
/// thread that made it ends.
class ChildProcess {
 public:
  struct Launch {
    /// The program is looked up in PATH.
    std::vector<std::string> command;
    /// Set on top of our own environment.
    std::map<std::string, std::string> environment;
    std::string output_path = "/dev/null";
    /// Empty shares our standard error.
    std::string error_path;
    std::string input_path = "/dev/null";
    /// What it gets when that thread ends. SIGTERM lets it end what it has started elsewhere.
    int orphan_signal = SIGKILL;
    /// Unless it is negative, this descriptor takes the place of `input_path`.
    int input_descriptor = -1;
  };

  /// Throws RunError.
  explicit ChildProcess(const Launch& launch);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Its exit status, or minus the signal that ended it. Nothing while it runs.
  std::optional<int> poll() { return reap(false); }
  int wait() { return reap(true).value_or(0); }

  /// Signals the group. SIGKILL also ends stopped processes. Does not wait.
  void kill(int signal = SIGKILL);

 private:
  std::optional<int> reap(bool block);

  pid_t pid_ = 0;
  std::optional<int> outcome_;
};

}  // namespace firstk
