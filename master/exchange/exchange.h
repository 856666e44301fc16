#pragma once

#include "master/exchange/roll_call.h"

namespace firstk {

/// What a broadcast and a sum share: they wait for some receivers, and find out who holds them up.
///
/// Once an exchange is late, the master asks the receivers again and again whom they are waiting
/// for. Suspects are those that do not answer, and the fewest workers that touch every link on
/// which something is outstanding. Many suspects mean only that all is slow. A few that stay
/// suspects are blamed. So is one that misses a roll call, which finds a frozen worker sooner. An
/// exchange that makes no progress at all is given up, so each one ends.
class Exchange : public Driver {
 public:
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() override;

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] Session::Goal goal();

  void on_message(WorkerId from, Message& message, Time now) final;
  void on_lost(WorkerId worker, Time now) override;
  Time on_time(Time now) override;

 protected:
  /// The vector counts as `bytes` long, and `workers` take part.
  Exchange(Master& master, std::uint64_t number, double bytes, std::size_t workers, Time now);

  /// Returns whether the message was part of the exchange's own work.
  virtual bool take(WorkerId from, Message& message, Time now) = 0;
  /// Whether the exchange cannot end without the worker.
  [[nodiscard]] virtual bool needs(WorkerId worker) const = 0;
  [[nodiscard]] virtual std::set<WorkerId> senders_of(const ExchangeStatus& status) const = 0;
  /// How many times as long as the others this worker may rightly take.
  [[nodiscard]] virtual double allowance(WorkerId /*worker*/) const { return 1; }
  /// These have been blamed.
  virtual void do_without(const std::set<WorkerId>& workers, Time now) = 0;

  [[nodiscard]] Master& master() const { return master_; }
  [[nodiscard]] Router& router() const { return master_.router(); }
  [[nodiscard]] Time start() const { return start_; }
  [[nodiscard]] std::set<WorkerId>& awaited() { return awaited_; }
  [[nodiscard]] const std::set<WorkerId>& awaited() const { return awaited_; }
  void send(WorkerId worker, const Message& message) const;
  void note_progress(Time now) { last_progress_ = now; }
  /// Starts the roll call. The busiest link has so many vectors to carry.
  void call_roll(const std::set<WorkerId>& workers, double vectors);
  void note_life(WorkerId worker) { roll_.vouch_for(worker); }
  /// It counts as late from then on. Any suspicion so far is dropped.
  void expect_end(Time time);

 private:
  [[nodiscard]] std::set<WorkerId> suspects() const;
  void judge(Time now);
  void blame(const std::set<WorkerId>& workers, Time now);
  [[nodiscard]] Topic topic() const { return {Topic::Kind::channel, number_}; }

  Master& master_;
  std::uint64_t number_;
  std::size_t most_suspects_;
  Seconds vector_time_;
  Time start_;
  Time last_progress_;
  Seconds longest_stall_;
  /// The exchange is over when this is empty.
  std::set<WorkerId> awaited_;

  RollCall roll_;
  Time next_poll_ = never;
  Time last_poll_ = never;
  /// Each receiver's latest answer, and those that owe one to the last poll.
  std::map<WorkerId, ExchangeStatus> answers_;
  std::map<WorkerId, int> polls_unanswered_;
  /// When each suspect became one.
  std::map<WorkerId, Time> suspected_;
};

}  // namespace firstk
