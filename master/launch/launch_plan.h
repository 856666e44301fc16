#pragma once

#include <map>
#include <string>
#include <vector>

#include "master/settings.h"

namespace firstk {

struct Invocation {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
};

/// What runs as a worker, whoever starts it.
Invocation worker_invocation(const Settings& settings, const Address& master);

/// One run of an engine's program, which starts one worker or all.
struct EngineCall {
  /// For messages, such as "srun".
  std::string name;
  std::vector<std::string> command;
  // Only these two may hold the secret: anyone on the machine can read a command line.
  std::map<std::string, std::string> environment;
  std::string input;
};

/// What to run for `settings.launch`, for a master that listens at `bound`.
std::vector<EngineCall> plan_launch(const Settings& settings, const Address& bound);

}  // namespace firstk
