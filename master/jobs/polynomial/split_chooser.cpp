#include "master/jobs/polynomial/split_chooser.h"

#include <algorithm>
#include <cmath>

#include "codes/polynomial/split.h"
#include "lib/matrix/product.h"
#include "master/jobs/polynomial/splits.h"

namespace firstk {
namespace {

// A re-encoding must repay itself within this many rounds.
constexpr std::size_t longest_horizon = 10;
// The weight of the latest round in what is usual.
constexpr double recency = 0.25;
// Against flapping, a change has to save this part of the time left, and more than a round trip.
constexpr double margin = 0.15;
constexpr Seconds least_gain = 0.001;

Seconds kth_smallest(std::vector<Seconds> times, std::size_t k) {
  const auto kth = times.begin() + static_cast<std::ptrdiff_t>(k - 1);
  std::nth_element(times.begin(), kth, times.end());
  return *kth;
}

}  // namespace

SplitChooser::SplitChooser(const PolynomialCode& code, std::size_t workers, Shape share)
    : share_(share), first_(code.first_split()), reencoded_(workers) {
  for (const Split split : reachable_splits(code, workers)) {
    candidates_.push_back({split, static_cast<std::size_t>(threshold_of(split)),
                           split.m != first_.m || split.p != first_.p});
  }
}

void SplitChooser::begin_round(std::size_t operand_columns, std::size_t rounds_after) {
  horizon_ = static_cast<double>(std::min(rounds_after, longest_horizon));
  const auto part = [](std::size_t size, int parts) { return (size + parts - 1) / parts; };
  for (Candidate& candidate : candidates_) {
    const Split by{candidate.split.m / first_.m, candidate.split.n / first_.n,
                   candidate.split.p / first_.p};
    candidate.flops = product_flops(part(share_.rows, by.m) * part(share_.cols, by.p),
                                    part(operand_columns, by.n));
    if (by.n * by.p > 1) candidate.flops += product_flops(share_.cols, operand_columns);
    candidate.usual = candidate.expected();
  }
}

void SplitChooser::begin_attempt(Split split) {
  current_ = std::find_if(candidates_.begin(), candidates_.end(),
                          [&](const Candidate& candidate) { return candidate.split == split; }) -
             candidates_.begin();
  if (!candidates_[current_].reencodes_a || kept_ == split) return;
  kept_ = split;
  std::fill(reencoded_.begin(), reencoded_.end(), 0);
}

void SplitChooser::end_attempt(const SpeedWatch& watch) {
  if (!candidates_[current_].reencodes_a) return;
  for (WorkerId worker = 0; worker < reencoded_.size(); ++worker) {
    reencoded_[worker] += watch.flops_done(worker);
  }
}

// A choice costs the rest of this round, and the later ones under the best code that follows it.
std::optional<Split> SplitChooser::better(const SpeedWatch& watch, const std::vector<bool>& present,
                                          Time now) {
  const std::vector<Outlook> workers = outlooks(watch, present, now);
  if (workers.empty()) return std::nullopt;
  // No round takes much longer than under the first split, to which it can always go back.
  const Seconds under_first = time_afresh(candidates_[0], workers, false);
  if (under_first == never) return std::nullopt;
  Seconds later_after_reencoding = never;
  Seconds later_as_kept = never;
  std::vector<Seconds> afresh;
  for (Candidate& candidate : candidates_) {
    const Seconds steady = time_afresh(candidate, workers, false);
    candidate.latest = std::min(steady, under_first);
    afresh.push_back(time_afresh(candidate, workers, true));
    if (steady == never) continue;
    Seconds& later = candidate.split == kept_ ? later_as_kept : later_after_reencoding;
    later = std::min(later, afresh.back() - steady + later_rounds(candidate));
  }
  const auto later_following = [&](const Candidate& candidate) {
    return std::min(later_after_reencoding,
                    candidate.reencodes_a ? later_rounds(candidate) : later_as_kept);
  };

  const Seconds left = time_left(watch, workers, now);
  Seconds best = ((1 - margin) * left) - least_gain + later_following(candidates_[current_]);
  std::optional<Split> choice;
  for (std::size_t index = 0; index < candidates_.size(); ++index) {
    const Seconds cost = afresh[index] + later_following(candidates_[index]);
    if (index == current_ || cost >= best) continue;
    best = cost;
    choice = candidates_[index].split;
  }
  return choice;
}

Split SplitChooser::fallback(std::size_t workers) const {
  const Candidate* best = candidates_.data();
  for (const Candidate& candidate : candidates_) {
    if (candidate.threshold <= workers && candidate.flops < best->flops) best = &candidate;
  }
  return best->split;
}

// Empty until enough workers have shown a speed. One that has not is taken to be of the median.
std::vector<SplitChooser::Outlook> SplitChooser::outlooks(const SpeedWatch& watch,
                                                          const std::vector<bool>& present,
                                                          Time now) const {
  std::vector<double> known;
  for (WorkerId worker = 0; worker < present.size(); ++worker) {
    if (present[worker] && watch.speed(worker) > 0) known.push_back(watch.speed(worker));
  }
  if (known.size() < candidates_[0].threshold) return {};
  const double median = kth_smallest(known, (known.size() + 1) / 2);
  std::vector<Outlook> all;
  all.reserve(present.size());
  for (WorkerId worker = 0; worker < present.size(); ++worker) {
    // An overdue worker is expected to take as long again, twice over.
    all.push_back({watch.speed(worker) > 0 ? watch.speed(worker) : median,
                   present[worker] ? 2 * watch.lateness(worker, now) : never});
  }
  return all;
}

double SplitChooser::reencoding_flops(const Candidate& candidate, WorkerId worker) const {
  if (!candidate.reencodes_a) return 0;
  const double whole = product_flops(share_.rows * share_.cols, 1);
  return candidate.split == kept_ ? std::max(0.0, whole - reencoded_[worker]) : whole;
}

Seconds SplitChooser::time_afresh(const Candidate& candidate, const std::vector<Outlook>& workers,
                                  bool with_reencoding) const {
  std::vector<Seconds> times(workers.size());
  for (WorkerId worker = 0; worker < workers.size(); ++worker) {
    const double flops =
        candidate.flops + (with_reencoding ? reencoding_flops(candidate, worker) : 0);
    times[worker] = workers[worker].delay + (flops / workers[worker].speed);
  }
  return kth_smallest(std::move(times), candidate.threshold);
}

Seconds SplitChooser::time_left(const SpeedWatch& watch, const std::vector<Outlook>& workers,
                                Time now) const {
  const Candidate& candidate = candidates_[current_];
  std::vector<Seconds> times(workers.size());
  for (WorkerId worker = 0; worker < workers.size(); ++worker) {
    if (watch.answered(worker)) continue;
    const double flops =
        candidate.flops + reencoding_flops(candidate, worker) - watch.flops_done(worker);
    const Time finish = watch.last_report(worker) + (flops / workers[worker].speed);
    times[worker] = std::max(0.0, finish - now) + workers[worker].delay;
  }
  return kth_smallest(std::move(times), candidate.threshold);
}

Seconds SplitChooser::later_rounds(const Candidate& candidate) const {
  return horizon_ * candidate.expected();
}

Seconds SplitChooser::Candidate::expected() const {
  return usual == 0 ? latest : std::lerp(usual, latest, recency);
}

}  // namespace firstk
