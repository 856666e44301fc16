#include "master/input/errands.h"

#include <algorithm>

#include "lib/base/at_exit.h"
#include "lib/base/fail.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

constexpr Seconds least_patience = 0.25;

}  // namespace

Errands::Errands(Session& session) : session_(session), master_(*session.lock()) {
  const Session::Locked master = session_.lock();
  input_ = master_.new_number();
  master_.attach(*this);
}

Errands::~Errands() {
  const Session::Locked master = session_.lock();
  master_.detach(*this);
  for (WorkerId worker = 0; worker < master_.members().size(); ++worker)
    master_.members().send(worker, InputNote{input_}, {});
}

void Errands::set_readers(const std::vector<WorkerId>& readers) {
  const Session::Locked master = session_.lock();
  readers_.clear();
  for (const WorkerId reader : readers) readers_.push_back({reader});
}

void Errands::set_substitutes(const std::vector<WorkerId>& workers) {
  const Session::Locked master = session_.lock();
  substitutes_.clear();
  for (const WorkerId worker : workers)
    substitutes_.push_back(worker == any_worker ? Holder{worker} : holder(worker));
  are_substitutes_new_ = true;
}

WorkerId Errands::substitute(std::size_t section) const {
  if (section >= substitutes_.size()) return any_worker;
  const Holder& process = substitutes_[section];
  return process.worker != any_worker && is_present(process) ? process.worker : any_worker;
}

// A substitute reads in about a quarter of the time that the first reading took. To wait that long
// at most doubles the cost of a failure.
Seconds Errands::local_patience(std::size_t section) const {
  const WorkerId other = substitute(section);
  if (other == any_worker || other == readers_[section].worker) return least_patience;
  return std::clamp(longest_errand_ / 4, least_patience / 5, least_patience);
}

std::uint64_t Errands::set_note(Note kind, Packed content) {
  const Session::Locked master = session_.lock();
  InputNote& note = notes_.at(static_cast<std::size_t>(kind));
  note = {input_, master_.new_number(), std::move(content)};
  return note.number;
}

void Errands::serve(std::function<Examples(std::size_t)> rows_of) {
  const Session::Locked master = session_.lock();
  rows_of_ = std::move(rows_of);
}

void Errands::tell(WorkerId worker) {
  for (std::size_t kind = 0; kind < kinds_of_note; ++kind) {
    const InputNote& note = notes_.at(kind);
    if (!note.content.kind.empty() &&
        std::exchange(told_[worker].at(kind), note.number) != note.number)
      master_.members().send(worker, note, {});
  }
}

std::vector<ErrandDone> Errands::run(const std::function<Packed(std::size_t)>& order_for,
                                     Selection selection) {
  const Session::Locked master = session_.lock();
  Pass pass{order_for, master_.new_number(), selection};
  for (std::size_t section = selection.first; section < readers_.size();
       section += selection.stride)
    pass.queues[readers_[section].worker].push_back(section);
  pass.spares_substitutes = std::exchange(are_substitutes_new_, false);
  pass_ = &pass;
  const AtExit end([&] { pass_ = nullptr; });
  const auto is_over = [&] {
    return pass.settled >= readers_.size() || pass.answers.contains(pass.settled);
  };
  master.await({[&] { return is_over() ? -never : never; },
                [&] {
                  return static_cast<double>(pass.answers.size()) /
                         static_cast<double>(readers_.size());
                },
                [&](WorkerId worker) { return attempts_.contains(worker); }});

  std::vector<ErrandDone> answers;
  for (auto& [section, answer] : pass.answers) {
    if (!answer.error.empty())
      throw InputError(master_.members().locate(readers_[section].worker, answer.error));
    answers.push_back(std::move(answer));
  }
  return answers;
}

bool Errands::is_open(const Pass& pass, const Attempt& attempt) {
  return attempt.number > pass.first_number && !pass.answers.contains(attempt.section);
}

void Errands::on_message(WorkerId from, Message& message, Time now) {
  if (auto* done = std::get_if<ErrandDone>(&message);
      done != nullptr && attempts_.contains(from) && attempts_[from].number == done->number)
    return on_done(from, std::move(*done), now);
  const auto* request = std::get_if<SectionRequest>(&message);
  if (request == nullptr || request->input != input_) return;
  if (!rows_of_ || request->section >= readers_.size())
    throw WireError("it asked for a section that the master does not have");
  master_.members().send(from, SectionCopy{input_, request->section, rows_of_(request->section)},
                         {});
}

void Errands::on_done(WorkerId from, ErrandDone done, Time now) {
  const Attempt attempt = attempts_.extract(from).mapped();
  if (pass_ == nullptr) return;
  Pass& pass = *pass_;
  pass.next_review = now;
  if (!is_open(pass, attempt)) return;
  longest_errand_ = std::max(longest_errand_, now - attempt.start);
  pass.longest = std::max(pass.longest, now - attempt.start);
  readers_[attempt.section] = holder(from);
  pass.answers[attempt.section] = std::move(done);
  while (pass.answers.contains(pass.settled) && pass.answers.at(pass.settled).error.empty())
    pass.settled += pass.selection.stride;
}

void Errands::on_joined(WorkerId worker, Time now) {
  told_.erase(worker);
  if (pass_ != nullptr) pass_->next_review = now;
}

void Errands::on_lost(WorkerId worker, Time now) {
  const auto attempt = attempts_.extract(worker);
  if (pass_ == nullptr) return;
  pass_->next_review = now;
  if (attempt && is_open(*pass_, attempt.mapped()))
    pass_->queues[worker].push_back(attempt.mapped().section);
}

Time Errands::on_time(Time now) {
  if (pass_ == nullptr) return never;
  Pass& pass = *pass_;
  if (now < pass.next_review) return pass.next_review;
  const Membership& members = master_.members();
  std::vector<WorkerId> idle;
  for (WorkerId worker = 0; worker < members.size(); ++worker) {
    if (!members.present(worker) || attempts_.contains(worker)) continue;
    std::deque<std::size_t>& queue = pass.queues[worker];
    while (!queue.empty() && pass.answers.contains(queue.front())) queue.pop_front();
    if (queue.empty()) {
      idle.push_back(worker);
    } else {
      send(pass, worker, queue.front(), now);
      queue.pop_front();
    }
  }
  for (const WorkerId worker : idle) {
    const std::optional<std::size_t> section = take_over(pass, worker, now);
    if (section) send(pass, worker, *section, now);
    if (!section && substitutes_.empty()) break;
  }
  return pass.next_review = now + (least_patience / 16);
}

std::optional<std::size_t> Errands::take_over(Pass& pass, WorkerId idle, Time now) const {
  // To take over means to read the section again, so it is not worth it for a short delay.
  // Across machines, its rows must also cross a link to the worker that will hold them.
  const bool crosses_links = master_.router().has_peers();
  const Seconds usual = std::max(least_patience, (crosses_links ? 2 : 0.5) * longest_errand_);
  const auto is_overdue = [&](std::size_t section, Time start) {
    const bool is_cheap = !crosses_links && !pass.spares_substitutes && substitute(section) == idle;
    return now > start + std::max(is_cheap ? local_patience(section) : usual, 2 * pass.longest);
  };
  const auto is_late = [&](WorkerId worker, std::size_t section) {
    return attempts_.contains(worker) && is_overdue(section, attempts_.at(worker).start);
  };
  const auto should_leave = [&](std::size_t section) {
    const WorkerId first = substitute(section);
    if (pass.spares_substitutes)
      return first == idle && master_.members().present(readers_[section].worker);
    return first != any_worker && first != idle && !is_late(first, section);
  };
  for (auto& [reader, queue] : pass.queues) {
    std::erase_if(queue, [&](std::size_t section) { return pass.answers.contains(section); });
    const bool is_present = master_.members().present(reader);
    if (is_present && !attempts_.contains(reader)) continue;
    const auto last =
        std::find_if(queue.rbegin(), queue.rend(), [&, reader = reader](std::size_t section) {
          return (!is_present || is_late(reader, section)) && !should_leave(section);
        });
    if (last == queue.rend()) continue;
    const std::size_t section = *last;
    queue.erase(std::next(last).base());
    return section;
  }
  std::map<std::size_t, std::vector<Time>> starts;
  for (const auto& [worker, attempt] : attempts_) {
    if (is_open(pass, attempt)) starts[attempt.section].push_back(attempt.start);
  }
  for (const auto& [section, times] : starts) {
    if (times.size() <= session_.settings().tolerate &&
        is_overdue(section, std::ranges::max(times)) && !should_leave(section))
      return section;
  }
  return std::nullopt;
}

void Errands::send(const Pass& pass, WorkerId worker, std::size_t section, Time now) {
  tell(worker);
  const Attempt& attempt = attempts_[worker] = {master_.new_number(), section, now};
  master_.members().send(
      worker, Errand{attempt.number, input_, section, pass.order_for(section), option_spelling()},
      {});
}

}  // namespace firstk
