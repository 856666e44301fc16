#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "firstk/error.h"
#include "lib/matrix/row_source.h"
#include "master/report/coding_timer.h"
#include "master/runtime.h"

namespace firstk {

/// Thrown by a progress callback to end the program on a signal. The workers then keep what they
/// hold, for a master that resumes.
class Interrupted : public Error {
 public:
  explicit Interrupted(int signal) : Error("interrupted"), status(status_for(signal)) {}
  static constexpr int status_for(int signal) { return 128 + signal; }

  int status;
};

/// A master with its workers, behind blocking calls, so that jobs are plain sequential code.
/// Calls throw RunError when nothing has progressed for the timeout. One thread at a time.
class Session {
 public:
  /// One call of a library's user. After it, `firstk status` shows the session as idle.
  class Call {
   public:
    explicit Call(Session& session) : master_(session.master_) { master_.set_idle(false); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { master_.set_idle(true); }

   private:
    Master& master_;
  };

  /// Returns while the workers are still starting.
  Session(Settings settings, std::unique_ptr<Runtime> runtime);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Time now() const { return runtime_->now(); }
  [[nodiscard]] std::string address() const { return runtime_->address(); }

  /// Waits for every one of the workers.
  void await_all_workers();
  /// The first time, this waits for the workers, though not for the last S of them.
  DataId place(DataRequest request);
  /// Waits until the data has arrived, though not at the last S workers.
  void await_placement(DataId data);
  void drop(DataId data) noexcept;

  /// Returns once the task's decoder has decoded every stripe.
  void run_round(RoundRequest task);

  /// Drops a worker whose results were wrong, and names it.
  void expel(WorkerId worker);

  /// Those of earlier checkpoints, which the workers brought. A job may have shrunk, so this waits
  /// longer than `place`, but then goes on with any.
  [[nodiscard]] std::vector<Shard> shards_on_workers();
  /// `cut` makes at most one shard for each of the workers that are present.
  void send_shards(const std::function<std::vector<Shard>(std::size_t workers)>& cut);
  /// Gives them a moment to leave.
  void await_shards_sent() noexcept;
  /// The workers will not be dismissed, and so keep what they hold for a master that resumes.
  void abandon() noexcept;

  /// The next round is the part of the stage between these two fractions.
  void set_stage(std::string_view stage, double from, double to);
  /// Adds the time since `start` to a phase of the report.
  void spent(Recorder::Phase phase, Time start);
  /// Counts the time since `start`, in which it did about these flops, as encoding or decoding.
  void coded(Payload payload, Time start, double flops);
  /// For the jobs that follow. Injected slowness keeps the first seed.
  void set_seed(std::uint64_t seed);
  void set_scheme(std::string_view scheme);
  /// Notes the job's size for the report. `bytes` are those of one copy of the data.
  void set_job(std::string_view command, const RowSource& data, std::size_t outputs, double bytes);
  void set_round_flops(double flops);
  /// The rounds that follow have an operand of another width.
  void change_outputs(std::size_t outputs, double round_flops);
  void log(LogLevel level, const std::string& text);

  /// Only for what runs inside a round, where the runtime is locked.
  [[nodiscard]] Recorder& recorder() { return recorder_; }

  [[nodiscard]] Report report();
  [[nodiscard]] std::string trace();

  // For a Driver: `recorder`, `master` and `await` need the lock that `hold` returns.

  struct Goal {
    /// When the wait may end: already, at some later time, or never as things stand.
    std::function<Time()> reached;
    std::function<double()> fraction;
    /// Whether it waits for this worker.
    std::function<bool(WorkerId)> waits_for;
  };

  [[nodiscard]] std::unique_lock<Runtime> hold() { return std::unique_lock(*runtime_); }
  [[nodiscard]] Master& master() { return master_; }
  void await(const Goal& goal);

 private:
  void await_workers(Seconds patience_with_few = never);
  void report_progress(const Goal& goal, Time time);
  [[nodiscard]] std::string advice_on_workers() const;
  [[noreturn]] void give_up(const Goal& goal, const std::string& cause, std::string_view remedy);

  Settings settings_;
  std::unique_ptr<Runtime> runtime_;
  Recorder recorder_;
  CodingTimer timer_;
  Master master_;
  bool assembled_ = false;
  std::string_view stage_;
  std::string_view reported_stage_;
  double stage_from_ = 0;
  double stage_to_ = 1;
  Time next_progress_ = 0;
};

}  // namespace firstk
