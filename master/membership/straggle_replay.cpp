#include "master/membership/straggle_replay.h"

#include <algorithm>
#include <map>
#include <utility>

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"

namespace firstk {
namespace {

// Stands for a worker that got nothing done and is needed again, since one that dies stays dead.
constexpr double frozen_slowdown = 1000;

/// The rounds [first, end).
struct Outage {
  std::size_t first = 0;
  std::size_t end = 0;
};

struct Recording {
  std::vector<double> speeds;
  std::vector<Outage> outages;
  std::size_t dies_in = SIZE_MAX;
  /// Whether it never did any work, and whether it had some for long enough to be blamed.
  bool idle = false;
  bool stuck = false;

  // A healthy worker too gets nothing done now and then: its batch has no rows, or the round is
  // over before it runs. So such rounds count as slow only by how many come in a row.
  [[nodiscard]] double slowdown_without_speed(std::size_t index, std::size_t stride) const {
    if (idle) return stuck ? frozen_slowdown : 1;
    std::size_t first = index;
    std::size_t end = index;
    while (first > 0 && speeds[first - 1] <= 0) --first;
    while (end < speeds.size() && speeds[end] <= 0) ++end;
    return std::min(frozen_slowdown, static_cast<double>((end - first) * stride));
  }
};

// The processes that had an id in turn make one recording. Each has no speed outside its own
// rounds.
std::vector<Recording> recordings_of(const Report& report) {
  std::map<int, Recording> by_id;
  for (const Report::Worker& worker : report.workers) {
    Recording& recording = by_id[worker.id];
    if (worker.state == "absent") recording.dies_in = 0;
    recording.stuck = worker.slow && worker.speed == 0;
    recording.idle =
        worker.speed == 0 && std::ranges::count(worker.speeds, 0) == std::ssize(worker.speeds);
    recording.speeds.resize(std::max(recording.speeds.size(), worker.speeds.size()));
    for (std::size_t index = 0; index < worker.speeds.size(); ++index) {
      recording.speeds[index] = std::max(recording.speeds[index], worker.speeds[index]);
    }
  }
  for (const Report::Event& event : report.events) {
    if (!by_id.contains(event.worker)) continue;
    Recording& recording = by_id[event.worker];
    const auto round = static_cast<std::size_t>(event.round);
    if (event.kind == "lost") recording.dies_in = round;
    if (event.kind == "joined") {
      const std::size_t lost_in = std::exchange(recording.dies_in, SIZE_MAX);
      recording.outages.push_back({lost_in == SIZE_MAX ? 0 : lost_in, round});
    }
  }
  std::vector<Recording> recordings;
  recordings.reserve(by_id.size());
  for (auto& [id, recording] : by_id) recordings.push_back(std::move(recording));
  return recordings;
}

}  // namespace

Report read_report(const std::string& path) {
  return Report::from_json(std::string(as_text(map_file(path))));
}

double reference_speed(const Report& report) {
  std::vector<double> speeds;
  for (const Report::Worker& worker : report.workers) {
    std::copy_if(worker.speeds.begin(), worker.speeds.end(), std::back_inserter(speeds),
                 [](double speed) { return speed > 0; });
  }
  if (speeds.empty()) fail<InputError>("the report has no speeds; record a run that has rounds");
  std::sort(speeds.begin(), speeds.end());
  const double pace = report.pace.value_or(0);
  return pace > 0 ? pace : speeds[speeds.size() / 2];
}

Slowdown replay_speeds(const Report& report) {
  const double reference = reference_speed(report);
  const auto stride = static_cast<std::size_t>(std::max<std::int64_t>(1, report.rounds_per_speed));
  return [=, recordings = recordings_of(report)](WorkerId worker, std::size_t round) {
    const Recording& recording = recordings[worker % recordings.size()];
    if (round >= recording.dies_in) return never;
    if (recording.speeds.empty()) return 1.0;
    const std::size_t index = round / stride % recording.speeds.size();
    const std::size_t recorded = (index * stride) + (round % stride);
    for (const Outage& outage : recording.outages) {
      if (recorded >= outage.first && recorded < outage.end) return frozen_slowdown;
    }
    const double speed = recording.speeds[index];
    if (speed <= 0) return recording.slowdown_without_speed(index, stride);
    return reference / std::max(speed, reference / frozen_slowdown);
  };
}

}  // namespace firstk
