#include "master/report/status.h"

#include <fmt/format.h>

namespace firstk {

std::string describe_status(const Progress& progress, const Report& report) {
  std::string text(progress.stage);
  if (progress.stage != idle_stage) text += fmt::format(": {:.0f}%", 100 * progress.fraction);
  text += fmt::format(" after {:.1f} s, {} rounds, {} workers present\n", report.seconds.total,
                      report.round_seconds.size(), progress.workers);
  text += fmt::format("{:>6}  {:<9} {:>9} {:>9} {:>8}  {}\n", "worker", "state", "GFLOPS",
                      "data MB", "pid", "host");
  for (const Report::Worker& worker : report.workers) {
    std::string state = worker.slow ? "slow" : worker.state;
    if (worker.slow_link && worker.state == "alive") state = "slow-link";
    text +=
        fmt::format("{:>6}  {:<9} {:>9.3g} {:>9.1f} {:>8}  {}\n", worker.id, state, worker.speed,
                    static_cast<double>(worker.share_bytes) / 1e6, worker.pid, worker.host);
  }
  return text;
}

}  // namespace firstk
