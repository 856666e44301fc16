#include <algorithm>
#include <cmath>
#include <utility>

#include "bench/output/charts.h"
#include "bench/output/sheet.h"

namespace firstk::lab::output {
namespace {

constexpr Pen target_pen{alarm_ink, 1, "5 3"};
constexpr std::size_t markers_per_curve = 3;

// A fit that diverges must not flatten the others.
double highest_shown(const std::vector<Run::Point>& losses) {
  const auto first = std::ranges::find_if(
      losses, [](const Run::Point& point) { return drawable(point.objective); });
  return first == losses.end() ? 0 : first->objective + std::abs(first->objective);
}

// `phase`, in (0, 1), staggers the markers of curves that coincide.
void draw_curve(const Plot& plot, const std::vector<Run::Point>& losses, const SchemeStyle& style,
                double phase) {
  std::vector<Point> line;
  std::vector<Point> drawn;
  for (const Run::Point& point : losses) {
    if (!drawable(point.time) || !drawable(point.objective)) {
      plot.svg.line(std::exchange(line, {}), style.pen);
      continue;
    }
    const Point at = plot.at(point.time, point.objective);
    if (!line.empty() && std::hypot(at.x - line.back().x, at.y - line.back().y) < 2) continue;
    line.push_back(at);
    drawn.push_back(at);
  }
  plot.svg.line(line, style.pen);
  for (std::size_t i = 0; i < markers_per_curve && !drawn.empty(); ++i) {
    const auto index = static_cast<std::size_t>((i + phase) / markers_per_curve * drawn.size());
    style.draw_marker(plot.svg, drawn[index], 3.4);
  }
}

void draw_panel(const Plot& plot, const Results& results, const Group& group) {
  if (results.target && drawable(*results.target)) {
    const double y = plot.at(0, *results.target).y;
    plot.svg.line({{plot.box.left, y}, {plot.box.right(), y}}, target_pen);
  }
  for (std::size_t i = group.cases.size(); i-- > 0;) {
    const Outcome& outcome = *group.cases[i];
    if (outcome.failed()) continue;
    draw_curve(plot, outcome.runs[0].losses, style_of(results, outcome.scheme),
               (i + 0.5) / group.cases.size());
  }
}

}  // namespace

std::string loss_against_time(const Results& results) {
  Sheet sheet{.title = "Loss against time",
              .caption = "The first repeat of each case. " + tolerance_note(results),
              .legend = scheme_legend(results),
              .plot_height = 280,
              .gutter = 70};
  std::vector<double> times{0};
  std::vector<double> objectives;
  bool clipped = false;
  for (const Group& group : shown_groups(results)) {
    for (const Outcome* outcome : group.cases) {
      if (outcome->failed()) continue;
      const double highest = highest_shown(outcome->runs[0].losses);
      for (const Run::Point& point : outcome->runs[0].losses) {
        times.push_back(point.time);
        objectives.push_back(std::min(point.objective, highest));
        clipped = clipped || point.objective > highest;
      }
    }
    sheet.panels.push_back(
        {group.title, failure_warning(group.cases),
         [&results, group](const Plot& plot) { draw_panel(plot, results, group); }});
  }
  if (results.target) {
    objectives.push_back(*results.target);
    sheet.legend.push_back(line_entry("target", target_pen));
  }
  if (clipped) sheet.caption += " Losses beyond the axis are drawn at its top.";
  sheet.x = time_axis("Time", times);
  sheet.y = fitted_axis("Loss", "objective value", objectives);
  sheet.columns = columns_for_groups(results, sheet.panels.size());
  return render(results, sheet);
}

}  // namespace firstk::lab::output
