#include <fmt/format.h>

#include <cmath>

#include "bench/output/columns.h"
#include "bench/output/grouping.h"
#include "bench/output/output.h"
#include "bench/output/text.h"
#include "bench/output/text_table.h"

namespace firstk::lab {
namespace {

using output::Column;

constexpr std::size_t terminal_width = 120;

void add_paragraph(TextTable& table, std::string_view text) {
  for (const std::string& line : output::wrapped(text, terminal_width)) table.add_row({}, line);
}

// There is room for the spread of one measure only.
bool shows_spread(const Column& column) { return column.measure == &measures().front(); }

std::string half_range(const Outcome& outcome, const std::optional<Spread>& spread) {
  if (!spread || outcome.runs.size() < 2) return "-";
  const double percent = 50 * (spread->max - spread->min) / spread->median;
  return std::isfinite(percent) ? fmt::format("{:.1f}", percent) : "-";
}

void add_headings(TextTable& table, const std::vector<Column>& columns) {
  std::vector<std::string> headings{"scheme", "S"};
  std::vector<std::string> units{"", ""};
  for (const Column& column : columns) {
    headings.emplace_back(column.measure->heading);
    units.emplace_back(column.unit);
    if (shows_spread(column)) {
      headings.emplace_back("+-");
      units.emplace_back("%");
    }
  }
  table.add_row(headings);
  if (!columns.empty()) table.add_row(units);
}

void add_case(TextTable& table, const Results& results, const Outcome& outcome,
              const std::vector<Column>& columns) {
  std::vector<std::string> cells{outcome.scheme,
                                 outcome.tolerate ? std::to_string(*outcome.tolerate) : "-"};
  if (outcome.failed()) {
    const std::string reason = "failed: " + outcome.runs.back().failure;
    for (const std::string& line : output::wrapped(reason, terminal_width - 22)) {
      table.add_row(cells, line);
      cells = {"", ""};
    }
    return;
  }
  for (const Column& column : columns) {
    const std::optional<Spread> spread = summarize(results, outcome, *column.measure);
    cells.push_back(spread ? column.text(spread->median) : "-");
    if (shows_spread(column)) cells.push_back(half_range(outcome, spread));
  }
  table.add_row(cells);
}

}  // namespace

std::string results_table(const Results& results) {
  const std::vector<Column> columns = output::columns_of(results);
  TextTable table;
  add_paragraph(table, output::sweep_title(results));
  add_paragraph(table, output::setting_of(results));
  for (const output::Group& group : output::groups_of(results)) {
    table.add_row({});
    add_paragraph(table, group.title + (results.simulated ? " (simulated)" : ""));
    add_headings(table, columns);
    for (const Outcome* outcome : group.cases) add_case(table, results, *outcome, columns);
  }
  if (results.outcomes.empty()) add_paragraph(table, "No case was run.");
  if (!columns.empty()) {
    table.add_row({});
    add_paragraph(table, output::column_key(columns) + " +- is half the range of the total.");
  }
  if (!results.cut_short.empty()) table.add_row({});
  add_paragraph(table, output::cut_short_note(results));
  return table.text(terminal_width);
}

}  // namespace firstk::lab
