#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/common/label_words.h"
#include "lib/io/common/text.h"
#include "lib/io/common/text_data.h"
#include "lib/io/table/kept_columns.h"
#include "lib/io/table/row_index.h"
#include "lib/io/table/table_rows.h"
#include "lib/io/table/text_columns.h"

namespace firstk {
namespace {

std::vector<std::string> known_names(const ReadRequest& request) {
  std::vector<std::string> names = request.named_columns();
  std::ranges::transform(names, names.begin(), normalized);
  return names;
}

/// See ColumnPoints.
struct Points {
  std::string_view grouped;
  bool small = false;

  /// Returns false for a number such as 0.5, which shows that the point is decimal.
  bool note(std::string_view word) {
    const std::optional<double> number = parse_number(word, '.');
    if (!number) return true;
    const bool whole = word.find('.') == std::string_view::npos;
    small |= whole && *number != 0 && std::abs(*number) < 1000;
    if (!whole && grouped.empty()) grouped = word;
    return whole || may_group_thousands(word, '.');
  }
};

// Empty where a column in use shows that the point is decimal.
std::vector<Points> doubtful_points(const TableHead& head, const TableColumns& columns) {
  std::vector<Points> points(head.width());
  for (const std::string_view piece : head.body) {
    for (FieldCursor cursor(piece, head.separator); cursor.next_row(); cursor.finish_row()) {
      for (std::size_t column = 0; column < head.width() && cursor.has_field(); ++column) {
        const std::string_view word = without_quotes(cursor.next_field());
        if (columns.roles[column] != ColumnRole::ignored && !columns.is_category(column) &&
            !points[column].note(word))
          return {};
      }
    }
  }
  return points;
}

PointEvidence points_in(const TextFile& file, const TableHead& head, const TableColumns& columns,
                        const ReadRequest& request) {
  PointEvidence evidence{head.decimal_mark == ',', head.separator == ';'};
  const bool has_no_point = file.is_whole && file.text.find('.') == std::string_view::npos;
  if (!request.options.decimal.empty() || evidence.has_decimal_comma || head.separator == ',' ||
      has_no_point)
    return evidence;
  // To find a line takes a count of all above it, so only the likely culprits get theirs.
  bool has_placed_small = false;
  bool has_placed = false;
  for (const auto& [grouped, small] : doubtful_points(head, columns)) {
    ColumnPoints& column =
        evidence.columns.emplace_back(ColumnPoints{{file.path, std::string(grouped)}, small});
    if (!grouped.empty() && !std::exchange(small ? has_placed_small : has_placed, true))
      column.grouped.place = file.locate(grouped);
  }
  return evidence;
}

void take_labels(const TextFile& file, const TableHead& head, const std::string& column,
                 std::span<const std::string_view> words, LabelledData& data) {
  const auto interpret = [&](std::span<const std::string_view> given) {
    return interpret_labels(file, {given, column, head.decimal_mark}, data.warnings);
  };
  const auto lacking = static_cast<std::size_t>(std::ranges::count(words, std::string_view()));
  if (lacking == 0) {
    data.labels = interpret(words);
    return;
  }
  if (lacking == words.size()) {
    data.guesses.push_back(fmt::format("{}: no labels, since {} is empty", data.name, column));
    return;
  }
  SpoolVector<std::string_view> given;
  std::ranges::remove_copy(words, std::back_inserter(given), std::string_view());
  data.labels = interpret(given);
  const SpoolVector<double> values = std::exchange(data.labels.values, {});
  auto next = values.begin();
  for (const std::string_view word : words) {
    data.labels.values.push_back(word.empty() ? std::numeric_limits<double>::quiet_NaN() : *next++);
  }
  data.warnings.push_back(
      fmt::format("{}: {} of {} rows lack a label, so the metrics leave them out", data.name,
                  lacking, words.size()));
}

}  // namespace

LabelledData read_table(const TextFile& file, const ReadRequest& request) {
  LabelledData data;
  data.name = file.path;
  const TableHead head =
      read_table_head(file, Dialect(request.options, file.text), known_names(request), data);
  TableColumns columns = choose_columns(head, request, data);
  find_text_columns(head, file.is_whole, columns);
  const TableRows rows = parse_table_rows(file, head, columns, request, data);
  if (!columns.kept.empty()) data.kept = read_kept_columns(head, columns);
  data.points = points_in(file, head, columns, request);
  if (file.is_whole) judge_points(data.points, !columns.for_a_model, data.warnings);
  const bool by_position = request.training() || request.layout->column_names.empty();
  if (by_position && columns.roles.front() == ColumnRole::feature) {
    check_for_row_index([&] { return file.locate(head.place, head.describe(0)); }, head, columns,
                        rows.cells, data);
  }
  if (columns.has(ColumnRole::label)) {
    take_labels(file, head, head.describe(columns.find(ColumnRole::label)), rows.labels, data);
  }
  return data;
}

}  // namespace firstk
