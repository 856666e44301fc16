#include "master/jobs/matmul/panel_counts.h"

#include <algorithm>
#include <cmath>

#include "lib/matrix/product.h"
#include "lib/wire/messages.h"

namespace firstk {
namespace {

constexpr double largest_panel_bytes = 32 << 20U;
// Finer units end a round more evenly, but each costs a result and a decision.
constexpr double most_units_per_worker = 24;
constexpr Seconds shortest_unit = 20e-6;
constexpr double assumed_flops_per_second = 4e9;
// The master's time for a reply. Replies should not keep it busy for over half of a round.
constexpr Seconds reply_cost = 15e-6;
constexpr double fewest_units_per_worker = 2;
// gemm packs B anew for each panel, which only tall panels repay. With fewer than a few units,
// though, a worker has nothing to hand over.
constexpr double best_gemm_rows = 512;
constexpr double fewest_gemm_units = 4;
constexpr std::size_t narrowest_gemm = 8;

}  // namespace

PanelCounts panel_counts(const RowSource& a, const Shape& b, const Settings& settings) {
  const Shape& shape = a.shape();
  const auto workers = static_cast<double>(settings.workers);
  const auto rows = static_cast<double>(shape.rows);

  const auto element_bytes = static_cast<double>(size_of(shape.element));
  const double row_bytes = static_cast<double>(b.cols) * element_bytes;
  // A worker holds up to two results, which should be small beside B.
  const double largest_result_bytes = std::clamp(static_cast<double>(b.rows) * row_bytes / 8,
                                                 2.0 * (1U << 20U), largest_panel_bytes);
  const double least =
      std::max(static_cast<double>(a.entries()) * element_bytes / largest_panel_bytes,
               shape.sparse && b.sparse ? 0 : rows * row_bytes / largest_result_bytes);

  const double speed = settings.pace ? *settings.pace * 1e9 : assumed_flops_per_second;
  const Seconds work = product_flops(a.entries(), b.cols) / speed;
  double best = std::min(most_units_per_worker * workers, work / shortest_unit);
  // Among few workers, the window in which each batches its replies already sees to that.
  if (2 * workers * reply_cost > reply_window) {
    best =
        std::min(best, workers * std::max(fewest_units_per_worker,
                                          std::floor(work / workers / workers / (2 * reply_cost))));
  }
  if (!settings.pace && !shape.sparse && !b.sparse && b.cols >= narrowest_gemm) {
    best = std::min(
        best, workers * std::max(fewest_gemm_units, std::round(rows / workers / best_gemm_rows)));
  }
  return {static_cast<std::size_t>(std::max(1.0, std::ceil(least))),
          static_cast<std::size_t>(std::max(1.0, best))};
}

}  // namespace firstk
