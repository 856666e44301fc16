#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "firstk/custom_model.h"
#include "firstk/detail/export.h"

namespace firstk {

struct WorkerOptions {
  /// HOST:PORT of the master.
  std::string master;
  /// Empty takes FIRSTK_SECRET.
  std::string secret;
  /// Compute threads. 0 takes the master's setting, or else the cores.
  int threads = 0;
  /// Seconds to wait for a master that is not there yet, or has fallen silent.
  double timeout = 60;
  /// Receives a line when the worker has joined, lost or left a master.
  std::function<void(std::string_view)> on_log;
  /// The user's own models, which this worker can then help to train.
  std::vector<CustomModel> models;
  /// Whether to dial again, until the timeout, after losing the master.
  bool redial = true;
  /// Serves one job after another, and waits for the next without a limit.
  bool keep = false;
  /// HOST or HOST:PORT, where other workers reach this one. Empty takes the address by which it
  /// reaches the master, and a free port.
  std::string advertise;
  /// Whether to run the Python functions that a master sends, and so any code that it likes.
  bool allow_python = false;
};

/// Serves one master until it ends its job. Meant to be a process's whole purpose: it sets the
/// process's BLAS threads, leaves the job on SIGTERM, and ties its life to that of a master that
/// started it. Throws InputError for bad options, and RunError where the master is absent, refuses
/// or is lost. A worker that loses the master that started it just returns.
FIRSTK_API void run_worker(const WorkerOptions& options);

}  // namespace firstk
