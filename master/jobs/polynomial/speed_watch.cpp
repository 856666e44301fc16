#include "master/jobs/polynomial/speed_watch.h"

#include <algorithm>

namespace firstk {

void SpeedWatch::begin(RoundId round, std::uint64_t attempt, Time now) {
  constexpr std::size_t remembered = 4;
  end(now);
  if (attempts_.size() == remembered) attempts_.pop_front();
  attempts_.push_back({round, attempt, now, never, std::vector<double>(workers_.size()),
                       std::vector<Time>(workers_.size(), never)});
  for (Watched& worker : workers_) {
    worker.answered = false;
    worker.reported = now;
  }
}

void SpeedWatch::end(Time now) {
  if (attempts_.empty() || attempts_.back().end != never) return;
  for (Watched& watched : workers_) {
    if (!watched.answered) watched.earlier_silence += now - watched.reported;
  }
  attempts_.back().end = now;
}

void SpeedWatch::hear(WorkerId worker, const Reply& reply, Time now) {
  // One that joined beyond the code's workers only stands in for others.
  if (worker >= workers_.size()) return;
  Watched& watched = workers_[worker];
  watched.earlier_silence = 0;
  const auto attempt = std::find_if(attempts_.begin(), attempts_.end(), [&](const Attempt& each) {
    return each.round == reply.round && each.number == reply.attempt;
  });
  if (attempt == attempts_.end()) return;
  const bool present = attempt + 1 == attempts_.end();
  if (present && watched.answered) return;
  const double flops = attempt->flops[worker] += reply.flops;
  const Seconds time = std::min(now, attempt->end) - attempt->start;
  // An attempt that was cut short at once says too little.
  const bool telling = !reply.results.empty() || time >= shortest_progress_interval / 2;
  Time& first_report = attempt->first_report[worker];
  if (now < attempt->end) first_report = std::min(first_report, now);
  if (flops > 0 && time > 0 && telling) {
    // A worker may have begun late, as when B was long on its way. Early in an attempt that would
    // pass for slowness, so the speed moves only as far as the report proves.
    const Seconds since_first = attempt->start + time - first_report;
    const Seconds least_time = reply.results.empty() && first_report != never
                                   ? std::min(time, shortest_progress_interval + since_first)
                                   : time;
    const double most = flops / least_time;
    watched.speed = watched.speed > 0 ? std::clamp(watched.speed, flops / time, most) : most;
  }
  if (!present) return;
  watched.reported = now;
  watched.answered = !reply.results.empty();
}

Seconds SpeedWatch::lateness(WorkerId worker, Time now) const {
  const Watched& watched = workers_[worker];
  if (watched.answered) return 0;
  const Seconds allowed = 2 * progress_interval(watched.reported - attempts_.back().start);
  // A cancelled worker's last word is on its way when the next attempt begins.
  const bool has_had_time = now - attempts_.back().start >= shortest_progress_interval / 2;
  return std::max(0.0,
                  (has_had_time ? watched.earlier_silence : 0) + now - watched.reported - allowed);
}

}  // namespace firstk
