#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "master/runtime.h"

namespace firstk {

/// A master with its workers, behind blocking calls, so that jobs are plain sequential code.
/// Calls throw RunError when nothing has progressed for the timeout. One thread at a time.
class Session {
 public:
  /// Returns while the workers are still starting.
  Session(Settings settings, std::unique_ptr<Runtime> runtime);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Time now() const { return runtime_->now(); }
  [[nodiscard]] std::string address() const { return runtime_->address(); }

  /// The first time, this waits for the workers, though not for the last S of them.
  DataId place(Placement placement, PanelMaker make_panel, Spares spares = Spares::at_once);
  /// Waits until the data has arrived, though not at the last S workers.
  void await_placement(DataId data);
  void drop(DataId data) noexcept;

  /// Returns once the task's decoder has decoded every stripe.
  void run_round(RoundTask task);

  /// The next round is the part of the stage between these two fractions.
  void set_stage(std::string_view stage, double from, double to);
  /// Adds the time since `start` to a phase of the report.
  void spent(Recorder::Phase phase, Time start);
  void set_scheme(std::string_view scheme);
  void log(LogLevel level, const std::string& text);

  /// Only for what runs inside a round, where the runtime is locked.
  [[nodiscard]] Recorder& recorder() { return recorder_; }

  [[nodiscard]] Report report();
  [[nodiscard]] std::string trace();

 private:
  struct Goal {
    /// When the wait may end: already, at some later time, or never as things stand.
    std::function<Time()> reached;
    std::function<double()> fraction;
    /// Whether it waits for this worker.
    std::function<bool(WorkerId)> waits_for;
  };

  void await_workers();
  void await(const Goal& goal);
  [[noreturn]] void give_up(const Goal& goal, const std::string& cause, std::string_view remedy);

  Settings settings_;
  std::unique_ptr<Runtime> runtime_;
  Recorder recorder_;
  Master master_;
  bool assembled_ = false;
  std::string_view stage_;
  double stage_from_ = 0;
  double stage_to_ = 1;
  Time next_progress_ = 0;
};

}  // namespace firstk
