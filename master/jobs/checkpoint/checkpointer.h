#pragma once

#include <functional>
#include <optional>
#include <string>

#include "firstk/checkpoint_options.h"
#include "lib/matrix/row_source.h"
#include "master/jobs/checkpoint/checkpoint.h"
#include "master/jobs/checkpoint/folder_lock.h"
#include "master/session.h"

namespace firstk {

/// Checks all that needs no data, and makes the directory. Throws InputError.
void check_checkpoint_options(const CheckpointOptions& options);

/// What tells a matrix from any other, for JobFacts. One pass over it.
std::string describe_content(const RowSource& source);

/// Counts a job's steps, and saves its state between them: on disk, and coded on the workers.
/// Without a directory it only counts.
class Checkpointer {
 public:
  /// `options` have passed check_checkpoint_options. Finds the checkpoint to resume, and throws
  /// InputError where it is of another job.
  Checkpointer(Session& session, CheckpointOptions options,
               const std::function<JobFacts()>& describe);

  /// Names the job's data under this layout in any run of the job, so that workers can keep it.
  [[nodiscard]] std::optional<DataId> data_key(std::string_view layout) const;

  /// `list_state` must stay usable until `finish`. When resuming, it is restored at once.
  void track(std::function<void(SavedState&)> list_state);

  [[nodiscard]] std::size_t steps() const { return steps_; }
  /// Whether some of the steps were taken by an earlier run.
  [[nodiscard]] bool has_resumed() const { return has_resumed_; }
  /// Whether it is about to restore a checkpoint that lacks this part.
  [[nodiscard]] bool resumes_without(const std::string& part) const {
    return found_ && !found_->state.contains(part);
  }
  /// Whether it resumes a job that had already ended.
  [[nodiscard]] bool had_finished() const { return had_finished_; }

  /// Runs one step, which must leave the state as it was if it throws. That state is then saved.
  void step(const std::function<void()>& work) {
    take_steps([&] {
      work();
      return 1;
    });
  }

  /// The same for several, of which `work` returns the number.
  void take_steps(const std::function<std::size_t()>& work);
  void finish() { save(true); }
  /// The steps so far were wrong. The next call of `track` saves its state in their place.
  void start_over();

 private:
  [[nodiscard]] bool enabled() const { return !options_.directory.empty(); }
  void find_checkpoint();
  void save(bool finished);

  Session& session_;
  CheckpointOptions options_;
  std::optional<FolderLock> lock_;
  JobFacts job_;
  std::optional<Checkpoint> found_;
  std::function<void(SavedState&)> list_state_;
  std::size_t steps_ = 0;
  Time due_ = never;
  bool has_resumed_ = false;
  bool had_finished_ = false;
  bool is_outdated_ = false;
  bool disk_failed_ = false;
};

}  // namespace firstk
