#pragma once

#include <deque>
#include <set>

#include "lib/sections/section_store.h"
#include "worker/tasks/sequential_task.h"

namespace firstk {

/// Reads inputs for the master, beside whatever task the worker has. A file is read in a slice of
/// its own, so the worker serves its sockets meanwhile.
///
/// Invariant: only those slices change a SectionStore, and they run in the order of their requests.
/// While an input waits for a section from the master, only `find_rows` may pass its other jobs.
class InputReader final : public SequentialTask {
 public:
  explicit InputReader(const MasterLink& master) : SequentialTask(0), master_(master) {}

  void learn(InputNote note);
  void run(Errand errand);
  void take(SectionCopy copy);

  /// `then` gets the rows, or the text of an InputError.
  using RowsThen = std::function<void(std::optional<Examples>, const std::string& error, Time)>;
  /// Reads the rows' section if need be.
  void read_rows(RowsRequest request, RowsThen then);
  /// Gives nothing where that would need a file, except as a substitute. Rows that are ready are
  /// given at once, even while a slow read is under way.
  void find_rows(RowsRequest request, RowsThen then, Time now);

 private:
  struct Job {
    InputId input = 0;
    std::function<ErrandDone(SectionStore&)> work;
    std::function<void(ErrandDone, Time)> then;
    bool may_pass = false;
  };

  Time decide(Time now) override;
  void begin(Job job, Time now);

  const MasterLink& master_;
  std::map<InputId, std::shared_ptr<SectionStore>> stores_;
  std::deque<Job> jobs_;
  /// Those that wait for a section.
  std::set<InputId> waiting_;
  Spelling spelling_ = option_spelling();
};

}  // namespace firstk
