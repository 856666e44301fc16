#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <set>

#include "bench/output/charts.h"
#include "bench/output/sheet.h"
#include "bench/output/text.h"

namespace firstk::lab::output {
namespace {

enum State : std::uint8_t { idle, useful, wasted, lost, state_count };
constexpr std::array<const char*, state_count> state_colours{"#e4e4e4", "#4477aa", "#ee9933",
                                                             "#111"};
constexpr Pen round_end_pen{ink, 0.7};

constexpr std::size_t fewest_rows = 16;
constexpr std::size_t most_rows = 48;
constexpr std::size_t most_round_ends = 40;
constexpr std::size_t finest_cells = 512;
constexpr std::size_t coarsest_cells = 16;

Time end_of(const Activity& activity) {
  Time end = 0;
  const auto reach = [&](Time time) { end = drawable(time) ? std::max(end, time) : end; };
  for (const Activity::Span& span : activity.spans) reach(span.end);
  for (const Time time : activity.round_ends) reach(time);
  return end;
}

// Evenly spaced where they cannot all have a row, except that lost workers come first.
std::vector<std::size_t> shown_workers(const Group& group, std::size_t room) {
  const std::size_t workers = group.cases[0]->workers;
  const std::size_t rows = std::min(workers, room);
  std::set<std::size_t> shown;
  for (const Outcome* outcome : group.cases) {
    for (const Activity::Loss& loss : outcome->runs[0].activity.lost) {
      if (loss.worker < workers && shown.size() < rows / 4) shown.insert(loss.worker);
    }
  }
  const std::size_t spaced = workers == rows ? rows : rows - shown.size();
  for (std::size_t i = 0; i < spaced; ++i) shown.insert(i * workers / spaced);
  return {shown.begin(), shown.end()};
}

// What one worker did for most of each of `cells` equal parts of the axis, up to `end`.
std::vector<State> states_of(const Activity& activity, std::size_t worker, Time end, const Axis& x,
                             std::size_t cells) {
  std::vector<std::array<double, state_count>> shares(std::lround(x.fraction(end) * cells), {1});
  const auto cover = [&](Time start, Time stop, State state) {
    if (std::isnan(start)) return;
    const double from = x.fraction(start) * cells;
    const double to = x.fraction(stop) * cells;
    for (auto cell = static_cast<std::size_t>(from); cell < shares.size() && cell < to; ++cell) {
      const double share = std::min(to, cell + 1.0) - std::max(from, 1.0 * cell);
      shares[cell][state] += share;
      shares[cell][idle] -= share;
    }
  };
  for (const Activity::Span& span : activity.spans) {
    if (span.worker == worker) cover(span.start, span.end, span.useful ? useful : wasted);
  }
  for (const Activity::Loss& loss : activity.lost) {
    if (loss.worker == worker) cover(loss.time, never, lost);
  }
  std::vector<State> states;
  states.reserve(shares.size());
  for (const auto& cell : shares) {
    states.push_back(static_cast<State>(std::ranges::max_element(cell) - cell.begin()));
  }
  return states;
}

// A path per state, whose thick strokes are the bars: far shorter than a rectangle for each.
std::array<std::string, state_count> bar_paths(const Plot& plot, const Activity& activity,
                                               const std::vector<std::size_t>& workers,
                                               std::size_t cells) {
  const Time end = end_of(activity);
  const auto x_of = [&](std::size_t cell) { return plot.box.left + plot.box.width * cell / cells; };
  std::array<std::string, state_count> paths;
  for (std::size_t row = 0; row < workers.size(); ++row) {
    const double y = plot.at(0, plot.y.high - row - 0.5).y;
    const std::vector<State> states = states_of(activity, workers[row], end, plot.x, cells);
    for (std::size_t first = 0, last = 0; first < states.size(); first = last) {
      while (last < states.size() && states[last] == states[first]) ++last;
      paths[states[first]] += fmt::format("M{:.4g} {:.5g}H{:.4g}", x_of(first), y, x_of(last));
    }
  }
  return paths;
}

void draw_case(const Plot& plot, const Outcome& outcome, const std::vector<std::size_t>& workers,
               std::size_t budget) {
  const Activity& activity = outcome.runs[0].activity;
  const Box& box = plot.box;
  if (outcome.failed() || end_of(activity) == 0) {
    plot.svg.text({box.left + box.width / 2, box.top + box.height / 2},
                  outcome.failed() ? "failed" : "no activity recorded",
                  {12, Anchor::middle, outcome.failed() ? alarm_ink : faint_ink});
    return;
  }
  std::array<std::string, state_count> paths;
  for (std::size_t cells = finest_cells; cells >= coarsest_cells; cells /= 2) {
    paths = bar_paths(plot, activity, workers, cells);
    std::size_t bytes = 0;
    for (const std::string& path : paths) bytes += path.size();
    if (bytes <= budget) break;
  }
  for (const State state : {idle, useful, wasted, lost}) {
    plot.svg.path(paths[state], {state_colours[state], 0.82 * box.height / plot.y.high});
  }
  if (activity.round_ends.size() > most_round_ends) return;
  for (const Time time : activity.round_ends) {
    if (!drawable(time)) continue;
    const double x = plot.at(time, 0).x;
    plot.svg.line({{x, box.top - 2}, {x, box.bottom()}}, round_end_pen);
  }
}

Axis worker_axis(const std::vector<std::size_t>& workers) {
  Axis axis{.title = "Worker", .high = std::max(1.0, 1.0 * workers.size())};
  for (std::size_t row = 0; row < workers.size(); row += (workers.size() + 5) / 6) {
    axis.ticks.push_back({axis.high - row - 0.5, std::to_string(workers[row])});
  }
  return axis;
}

}  // namespace

std::string timelines(const Results& results, const Group& group, std::size_t bytes_per_case) {
  // A row needs room for a few bars in each round to be worth drawing.
  constexpr std::size_t bytes_per_row = 300;
  const std::vector<std::size_t> workers =
      shown_workers(group, std::clamp(bytes_per_case / bytes_per_row, fewest_rows, most_rows));
  Sheet sheet{.title = "What each worker did: " + group.title,
              .caption = "The first rounds of the first repeat, all on one time axis.",
              .legend = {swatch_entry("useful", state_colours[useful]),
                         swatch_entry("wasted", state_colours[wasted]),
                         swatch_entry("idle", state_colours[idle]),
                         swatch_entry("lost", state_colours[lost]),
                         {"end of a round",
                          [](Svg& svg, Point at) {
                            svg.line({{at.x + 10, at.y - 7}, {at.x + 10, at.y + 7}}, round_end_pen);
                          }}},
              .y = worker_axis(workers),
              .columns = group.cases.size() == 4 ? 2U : 3U,
              .plot_height = std::clamp(9.0 * workers.size(), 60.0, 192.0),
              .gutter = 56,
              .y_grid = false};
  if (workers.size() < group.cases[0]->workers) {
    sheet.caption += fmt::format(" Shown are {} of the {}.", workers.size(),
                                 counted(group.cases[0]->workers, "worker"));
  }
  std::vector<double> ends{0};
  for (const Outcome* outcome : group.cases) {
    if (!outcome->failed()) ends.push_back(end_of(outcome->runs[0].activity));
    sheet.panels.push_back({.title = case_label(*outcome), .draw = [&, outcome](const Plot& plot) {
                              draw_case(plot, *outcome, workers, bytes_per_case);
                            }});
  }
  sheet.x = time_axis("Time", ends);
  return render(results, sheet);
}

}  // namespace firstk::lab::output
