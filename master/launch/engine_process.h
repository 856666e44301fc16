#pragma once

#include <string>

#include "lib/base/child_process.h"
#include "lib/base/descriptor.h"
#include "master/launch/launch_plan.h"

namespace firstk {

/// A running EngineCall. Its standard error is kept, so that a failure can be told in one line.
/// It gets SIGTERM when the thread that made it ends.
class EngineProcess {
 public:
  /// Throws RunError.
  explicit EngineProcess(const EngineCall& call);

  [[nodiscard]] bool ended() { return process_.poll().has_value(); }

  /// Once it has ended: its exit status, or minus the signal that ended it.
  [[nodiscard]] int status() { return process_.wait(); }

  /// Logs the lines that it has written since the last call.
  void relay(const Settings& settings);

  /// The start of what it has written, in one line.
  [[nodiscard]] std::string said() const;
  /// Such as "srun exited with status 1: " or "srun is still running: ", and what it has said.
  [[nodiscard]] std::string outcome();

  void ask_to_end();

 private:
  std::string name_;
  Descriptor errors_;
  ChildProcess process_;
  std::size_t relayed_ = 0;
};

}  // namespace firstk
