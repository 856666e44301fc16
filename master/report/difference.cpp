#include "master/report/difference.h"

#include <algorithm>

namespace firstk {
namespace {

template <class T>
void drop_first(std::vector<T>& items, const std::vector<T>& earlier) {
  items.erase(items.begin(), items.begin() + std::ssize(earlier));
}

}  // namespace

Report since(const Report& earlier, Report report) {
  using Phases = Report::Phases;
  for (const auto phase : {&Phases::total, &Phases::read, &Phases::distribute, &Phases::rounds,
                           &Phases::write, &Phases::encode, &Phases::send, &Phases::decode}) {
    report.seconds.*phase -= earlier.seconds.*phase;
  }
  if (report.ideal_seconds) *report.ideal_seconds -= earlier.ideal_seconds.value_or(0);
  report.jobs -= earlier.jobs;
  report.bytes_to_workers -= earlier.bytes_to_workers;
  report.bytes_from_workers -= earlier.bytes_from_workers;
  report.bytes_between_workers -= earlier.bytes_between_workers;
  drop_first(report.round_seconds, earlier.round_seconds);
  drop_first(report.events, earlier.events);
  for (std::size_t index = 0; index < earlier.workers.size(); ++index) {
    Report::Worker& worker = report.workers[index];
    worker.useful_flops -= earlier.workers[index].useful_flops;
    worker.wasted_flops = std::max(0.0, worker.wasted_flops - earlier.workers[index].wasted_flops);
    worker.share_bytes -= earlier.workers[index].share_bytes;
  }
  return report;
}

}  // namespace firstk
