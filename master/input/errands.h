#pragma once

#include <array>
#include <deque>
#include <map>

#include "master/session.h"

namespace firstk {

/// Has workers make a pass over every section of one input, and tells them what they must know of
/// that input.
///
/// A section goes to its reader, the worker that has it in memory. Idle workers take over where
/// that one is lost or late, and the first to answer is the reader from then on. A result depends
/// only on the section, so it does not matter who that is.
class Errands final : public Driver {
 public:
  /// The kinds of note, in the order in which a worker needs them.
  enum class Note : std::uint8_t { plan, index, encoding, reweighting, probe, last = probe };

  /// The session must outlive it. Like the methods but those marked, it takes the session's lock.
  explicit Errands(Session& session);
  Errands(const Errands&) = delete;
  Errands& operator=(const Errands&) = delete;
  ~Errands() override;

  [[nodiscard]] InputId input() const { return input_; }
  void set_readers(const std::vector<WorkerId>& readers);
  /// For each section, the worker that can read it most cheaply, or `any_worker`. The next pass
  /// leaves that one out while the reader is present, so that the two have different copies. Later
  /// it is the first to take over.
  void set_substitutes(const std::vector<WorkerId>& workers);
  /// Replaces that note, and returns its number. One without content is not sent.
  std::uint64_t set_note(Note kind, Packed content);
  /// For an input in the master's memory: this gives the sections that workers ask for.
  void serve(std::function<Examples(std::size_t section)> rows_of);

  /// Every `stride`-th section, from `first` on.
  struct Selection {
    std::size_t first = 0;
    std::size_t stride = 1;
  };
  /// Returns an answer for each of those. Throws InputError for the first that has an error.
  std::vector<ErrandDone> run(const std::function<Packed(std::size_t section)>& order_for,
                              Selection selection);

  /// One process in a worker's role.
  struct Holder {
    WorkerId worker = 0;
    /// See Identity.
    std::uint64_t pid = 0;
  };

  // These need the lock.
  [[nodiscard]] Holder reader(std::size_t section) const { return readers_[section]; }
  [[nodiscard]] Holder holder(WorkerId worker) const {
    return {worker, master_.members().identity(worker).pid};
  }
  [[nodiscard]] bool is_present(const Holder& process) const {
    return master_.members().present(process.worker) && holder(process.worker).pid == process.pid;
  }
  /// `any_worker` where it has none, or that process has gone.
  [[nodiscard]] WorkerId substitute(std::size_t section) const;
  [[nodiscard]] Seconds longest_errand() const { return longest_errand_; }
  /// How long to wait for a reader where no queue on a link can explain its silence.
  [[nodiscard]] Seconds local_patience(std::size_t section) const;
  /// Sends the notes that the worker lacks.
  void tell(WorkerId worker);

 private:
  struct Attempt {
    std::uint64_t number = 0;
    std::size_t section = 0;
    Time start = 0;
  };
  struct Pass {
    const std::function<Packed(std::size_t)>& order_for;
    /// Errands with smaller numbers are of earlier passes.
    std::uint64_t first_number = 0;
    Selection selection;
    /// By their sections.
    std::map<std::size_t, ErrandDone> answers;
    /// The selected sections before this have answers without an error.
    std::size_t settled = selection.first;
    /// For each reader, the sections that nobody has begun.
    std::map<WorkerId, std::deque<std::size_t>> queues;
    Time next_review = 0;
    /// Of the errands that have been answered.
    Seconds longest = 0;
    bool spares_substitutes = false;
  };

  void on_message(WorkerId from, Message& message, Time now) override;
  void on_done(WorkerId from, ErrandDone done, Time now);
  void on_joined(WorkerId worker, Time now) override;
  void on_lost(WorkerId worker, Time now) override;
  Time on_time(Time now) override;

  [[nodiscard]] static bool is_open(const Pass& pass, const Attempt& attempt);
  [[nodiscard]] std::optional<std::size_t> take_over(Pass& pass, WorkerId idle, Time now) const;
  void send(const Pass& pass, WorkerId worker, std::size_t section, Time now);

  Session& session_;
  Master& master_;
  InputId input_ = 0;
  static constexpr std::size_t kinds_of_note = static_cast<std::size_t>(Note::last) + 1;
  std::array<InputNote, kinds_of_note> notes_;
  /// The numbers of those that each worker has.
  std::map<WorkerId, std::array<std::uint64_t, kinds_of_note>> told_;
  std::vector<Holder> readers_;
  std::vector<Holder> substitutes_;
  bool are_substitutes_new_ = false;
  std::function<Examples(std::size_t)> rows_of_;
  /// A worker has one errand at a time, which may outlast its pass.
  std::map<WorkerId, Attempt> attempts_;
  Pass* pass_ = nullptr;
  Seconds longest_errand_ = 0;
};

}  // namespace firstk
