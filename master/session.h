#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "firstk/error.h"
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

  /// What a wait is for.
  struct Goal {
    /// When the wait may end: already, at some later time, or never as things stand.
    std::function<Time()> reached;
    std::function<double()> fraction;
    /// Whether it waits for this worker.
    std::function<bool(WorkerId)> waits_for;
  };

  /// The only way to the master. It holds the lock that keeps the session's own thread away, so
  /// methods of the session that take the lock must not be called meanwhile.
  class Locked {
   public:
    explicit Locked(Session& session) : session_(session), lock_(*session.runtime_) {}

    Master* operator->() const { return &session_.master_; }
    Master& operator*() const { return session_.master_; }
    [[nodiscard]] CodingTimer& timer() const { return session_.timer_; }
    /// Delivers events to the master until the goal is reached.
    void await(const Goal& goal) const { session_.await(goal); }
    /// Delivers one batch of events, and waits for it at most until then.
    void step(Time until) const { session_.runtime_->step(until); }

   private:
    Session& session_;
    std::lock_guard<Runtime> lock_;
  };

  /// Returns while the workers are still starting.
  Session(Settings settings, std::unique_ptr<Runtime> runtime);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Time now() const { return runtime_->now(); }
  [[nodiscard]] std::string address() const { return runtime_->address(); }
  [[nodiscard]] Locked lock() { return Locked(*this); }

  /// Waits for every one of the workers.
  void await_all_workers();
  /// The first time, this waits for the workers, though not long for the last S of them. It goes on
  /// with even fewer once none has joined for `patience_with_few`.
  void await_workers(Seconds patience_with_few = never);

  /// For the jobs that follow. Injected slowness keeps the first seed.
  void set_seed(std::uint64_t seed);
  /// The next round is the part of the stage between these two fractions.
  void set_stage(std::string_view stage, double from, double to);
  void log(LogLevel level, const std::string& text);

  /// Adds the time since `start` to a phase of the report.
  void record_phase(Recorder::Phase phase, Time start);
  /// Returns what `work` returns, and reports its time as encoding or decoding. It must run no
  /// round.
  template <class Work>
  auto record_coding_time(Payload payload, Work work) {
    const Coding coding{*this, payload, timer_.start()};
    return work();
  }

  [[nodiscard]] Report report();

 private:
  struct Coding {
    Session& session;
    Payload payload;
    Time start;
    ~Coding() { session.lock().timer().stop(payload, start); }
  };

  void await(const Goal& goal);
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
