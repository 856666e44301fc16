#pragma once

#include <memory>
#include <set>

#include "firstk/error.h"

namespace firstk {

class WatchedFile;

/// Collects the mapped files that this thread opens or reads rows of, for as long as it lives.
///
/// Reading a file that has changed never throws, and gives any numbers. So a job must call
/// `require_unchanged_inputs` before it hands over a result, saves its state or blames a worker.
class InputWatch {
 public:
  using Files = std::set<std::shared_ptr<const WatchedFile>>;

  InputWatch();
  InputWatch(const InputWatch&) = delete;
  InputWatch& operator=(const InputWatch&) = delete;
  ~InputWatch();

  [[nodiscard]] const Files& files() const { return files_; }

  /// Adds the file to each watch of this thread.
  static void add(const std::shared_ptr<const WatchedFile>& file);

 private:
  friend void require_unchanged_inputs();
  friend bool has_mapped_inputs();

  /// Those of all watches of this thread.
  static const Files& all_files();

  mutable Files files_;
  const InputWatch* outer_;
};

/// Throws the InputError that names the file, if one in a watch of this thread has changed. It
/// costs a system call for each that is still mapped.
void require_unchanged_inputs();

/// Whether a file in a watch of this thread is still mapped.
bool has_mapped_inputs();

/// Runs `job` under a watch. If one of its files has changed, the error that says so takes the
/// place of the job's result, or of the error that the change may have caused.
template <class Job>
auto with_unchanged_inputs(const Job& job) {
  const InputWatch watch;
  try {
    auto result = job();
    require_unchanged_inputs();
    return result;
  } catch (const Error&) {
    require_unchanged_inputs();
    throw;
  }
}

}  // namespace firstk
