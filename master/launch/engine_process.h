#pragma once

#include <string>

#include "lib/base/child_process.h"
#include "lib/io/descriptor.h"
#include "master/launch/launch_plan.h"

namespace firstk {

/// A running EngineCall. Its standard error is kept, so that a failure can be told in one line.
/// It gets SIGTERM when the thread that made it ends.
class EngineProcess {
 public:
  /// Throws RunError.
  explicit EngineProcess(const EngineCall& call);

  [[nodiscard]] bool ended() { return process_.poll().has_value(); }

  /// Logs the lines that it has written since the last call.
  void relay(const Settings& settings);

  /// Once it has ended, such as "srun exited with status 1: " and what it wrote.
  [[nodiscard]] std::string outcome();

  void ask_to_end();

 private:
  std::string name_;
  Descriptor errors_;
  ChildProcess process_;
  std::size_t relayed_ = 0;
};

}  // namespace firstk
