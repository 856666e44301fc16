#include "codes/rows/zipline.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <set>
#include <utility>

namespace firstk {
namespace {

/// A time and its worker.
using WorkerTick = std::pair<Tick, std::size_t>;

/// Each worker's latest point, in order of time.
class ListWindow {
 public:
  explicit ListWindow(bool looks_left_first) : looks_left_first_(looks_left_first) {}

  void replace(WorkerTick old, WorkerTick next) {
    if (looks_left_first_ && !points_.empty() && points_.front() == old) {
      points_.pop_front();
    } else {
      std::erase(points_, old);
    }
    points_.push_back(next);
  }

  [[nodiscard]] const std::deque<WorkerTick>& points() const { return points_; }

 private:
  bool looks_left_first_;
  std::deque<WorkerTick> points_;
};

/// The same in a search tree, since an array that is bisected still erases in linear time.
class TreeWindow {
 public:
  void replace(WorkerTick old, WorkerTick next) {
    const auto found =
        !points_.empty() && *points_.begin() == old ? points_.begin() : points_.find(old);
    if (found == points_.end()) {
      points_.insert(points_.end(), next);
      return;
    }
    auto node = points_.extract(found);
    node.value() = next;
    points_.insert(points_.end(), std::move(node));
  }

  [[nodiscard]] const std::set<WorkerTick>& points() const { return points_; }

 private:
  std::set<WorkerTick> points_;
};

// Each worker's points are in order already, so merging them takes log N passes.
std::vector<WorkerTick> merged(std::span<const std::vector<Tick>> points) {
  std::vector<WorkerTick> all;
  std::vector<std::ptrdiff_t> starts{0};
  for (std::size_t worker = 0; worker < points.size(); ++worker) {
    for (const Tick time : points[worker]) all.emplace_back(time, worker);
    starts.push_back(std::ssize(all));
  }
  std::vector<WorkerTick> next(all.size());
  for (std::size_t width = 1; width < points.size(); width *= 2) {
    const auto start = [&](std::size_t run) { return starts[std::min(run, points.size())]; };
    for (std::size_t run = 0; run < points.size(); run += 2 * width) {
      const auto middle = all.begin() + start(run + width);
      std::merge(all.begin() + start(run), middle, middle, all.begin() + start(run + (2 * width)),
                 next.begin() + start(run));
    }
    all.swap(next);
  }
  return all;
}

template <class Window>
Barrier sweep(std::span<const std::vector<Tick>> points, Window window) {
  Barrier best{0, std::numeric_limits<Tick>::max()};
  std::vector<WorkerTick> latest(points.size(), {0, SIZE_MAX});
  for (const WorkerTick& point : merged(points)) {
    window.replace(std::exchange(latest[point.second], point), point);
    const Tick spread = point.first - window.points().begin()->first;
    if (window.points().size() == points.size() && spread < best.spread) {
      best = {point.first, spread};
    }
  }
  for (const std::vector<Tick>& own : points) {
    best.chosen.push_back(
        static_cast<std::size_t>(std::ranges::upper_bound(own, best.time) - own.begin() - 1));
  }
  return best;
}

}  // namespace

Barrier choose_barrier(std::span<const std::vector<Tick>> points, ZipLine variant) {
  if (variant == ZipLine::opt_bs) return sweep(points, TreeWindow());
  return sweep(points, ListWindow(variant == ZipLine::opt));
}

}  // namespace firstk
