#include "master/drivers/relayed_links.h"

#include <fmt/format.h>

namespace firstk {

void RelayedLinks::forget(WorkerId worker) {
  std::erase_if(pairs_, [&](const auto& entry) {
    return entry.first.first == worker || entry.first.second == worker;
  });
}

void RelayedLinks::announce(const Settings& settings, Recorder& recorder, Time now) {
  for (auto& [pair, failure] : pairs_) {
    if (std::exchange(failure.announced, true)) continue;
    recorder.add_event("relayed", failure.witness, failure.description, now);
    settings.log(LogLevel::warning,
                 fmt::format("the master now carries the sums of {} workers, as {}",
                             all_ ? "all" : "two", failure.description));
  }
}

}  // namespace firstk
