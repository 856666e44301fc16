#pragma once

#include <map>
#include <memory>

#include "lib/base/mutex.h"
#include "lib/model/examples.h"
#include "lib/wire/function_messages.h"

namespace firstk {

/// Runs a master's Python functions in a child process, one call at a time. So a call that crashes
/// costs no worker, and one that takes minutes does not keep the worker from its sockets.
/// Arguments, rows and results lie in shared memory. python/firstk/_runner.py is the other end.
class FunctionRunner {
 public:
  struct Call {
    const FunctionSpec& spec;
    const Bytes& arguments;
    const Examples& rows;
  };

  explicit FunctionRunner(bool is_allowed);
  FunctionRunner(const FunctionRunner&) = delete;
  FunctionRunner& operator=(const FunctionRunner&) = delete;
  ~FunctionRunner();

  /// These two may be called while another thread is in any method below.
  void define(DefineFunction definition);
  /// For another master.
  void forget_all();

  // The methods below throw RunError, after which the next call starts another process.

  /// Whether the last call has ended, after waiting a moment for it. `patience` is for a process
  /// that uses no processor.
  bool becomes_idle(Seconds patience);
  /// The same, where nobody wants the last call's result. If that call goes on and on, its process
  /// is ended.
  bool becomes_free(Seconds patience);
  void begin(const Call& call, std::size_t threads);
  /// Of the last call. It is empty where that has a result.
  [[nodiscard]] const std::string& complaint() const;
  [[nodiscard]] std::span<const std::byte> result() const;

 private:
  class Process;
  struct Function {
    /// Unlike a master's numbers, it is never the same twice.
    std::uint64_t serial = 0;
    Bytes code;
  };

  bool is_allowed_;
  Mutex mutex_;
  std::map<std::uint64_t, Function> functions_ FIRSTK_GUARDED_BY(mutex_);
  std::uint64_t last_serial_ FIRSTK_GUARDED_BY(mutex_) = 0;
  std::unique_ptr<Process> process_;
  /// When an unwanted call is given up. The wait doubles each time, so that a process that is slow
  /// to load still gets there.
  Time end_of_grace_ = never;
  Seconds grace_ = 2;
};

}  // namespace firstk
