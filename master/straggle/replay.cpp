#include "master/straggle/replay.h"

#include <algorithm>
#include <map>

#include "lib/base/fail.h"
#include "lib/io/input_file.h"

namespace firstk {
namespace {

// Stands for a worker that was alive and got nothing done.
constexpr double frozen_slowdown = 1000;

struct Recording {
  std::vector<double> speeds;
  std::size_t dies_in = SIZE_MAX;
};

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

// Where several processes had an id in turn, the last one stands for it.
std::vector<Recording> recordings_of(const Report& report) {
  std::map<int, Recording> by_id;
  for (const Report::Worker& worker : report.workers) {
    Recording& recording = by_id[worker.id] = {worker.speeds};
    if (worker.state == "absent") recording.dies_in = 0;
    for (const Report::Event& event : report.events) {
      if (worker.state == "lost" && event.kind == "lost" && event.worker == worker.id) {
        recording.dies_in = static_cast<std::size_t>(event.round);
      }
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

Slowdown replay_speeds(const Report& report) {
  const double reference = reference_speed(report);
  const auto stride = static_cast<std::size_t>(std::max<std::int64_t>(1, report.rounds_per_speed));
  return [=, recordings = recordings_of(report)](WorkerId worker, std::size_t round) {
    const Recording& recording = recordings[worker % recordings.size()];
    if (round >= recording.dies_in) return never;
    if (recording.speeds.empty()) return 1.0;
    const double speed = recording.speeds[round / stride % recording.speeds.size()];
    return reference / std::max(speed, reference / frozen_slowdown);
  };
}

}  // namespace firstk
