#include "lib/io/table_rows.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/chunks.h"
#include "lib/io/table_fields.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

struct Output {
  double* features = nullptr;
  std::string_view* labels = nullptr;
  double* weights = nullptr;
};

struct ChunkResult {
  std::size_t kept = 0;
  std::size_t dropped = 0;
  // By row, up to the last dropped one.
  std::vector<bool> is_dropped;
  const char* first_dropped = nullptr;
};

// Such as 1,234.5 or 1 234,5, where the space may be one that does not break.
bool has_grouped_digits(std::string_view word) {
  const std::size_t mark = word.find_first_not_of("+-0123456789");
  const std::size_t group = word.find_first_of("0123456789", mark);
  if (mark == 0 || group == std::string_view::npos) return false;
  return word.find_first_not_of("0123456789.,' \xC2\xA0\xE2\x80\xAF", mark) ==
             std::string_view::npos &&
         std::min(word.find_first_not_of("0123456789", group), word.size()) == group + 3;
}

class TableRowParser {
 public:
  TableRowParser(const TextFile& file, const TableHead& head, const TableColumns& columns,
                 bool drop_missing)
      : file_(file), head_(head), columns_(columns), drop_missing_(drop_missing) {}

  // Fills the output from row `first` on.
  [[nodiscard]] ChunkResult parse(std::string_view chunk, const Output& output,
                                  std::size_t first) const {
    ChunkResult result;
    for (FieldCursor cursor(chunk, head_.separator); cursor.next_row();) {
      const char* row = cursor.place();
      if (*row == '#' && is_comment(cursor)) continue;
      if (read_row(cursor, output, first + result.kept)) {
        ++result.kept;
      } else {
        if (result.dropped == 0) result.first_dropped = row;
        result.is_dropped.resize(result.kept + result.dropped++);
        result.is_dropped.push_back(true);
      }
    }
    return result;
  }

 private:
  // In a column of text, "# 1" could be a value.
  [[nodiscard]] bool is_comment(FieldCursor cursor) const {
    return head_.kinds.front() == FieldKind::number && starts_comment(cursor.next_field());
  }

  // False where the row lacks a value.
  bool read_row(FieldCursor& cursor, const Output& output, std::size_t row) const {
    const FieldCursor start = cursor;
    double* features = output.features + (row * columns_.features);
    const std::size_t width = head_.width();
    bool complete = true;
    for (std::size_t column = 0; column < width; ++column) {
      if (!cursor.has_field()) refuse_width(start);
      const ColumnRole role = columns_.roles[column];
      if (role == ColumnRole::feature &&
          cursor.next_number(head_.decimal_mark, features[columns_.positions[column]])) {
        continue;
      }
      const std::string_view field = cursor.next_field();
      if (field.starts_with('"') && without_quotes(field).size() == field.size()) {
        refuse(field, column, "has a quote that does not close at its end", "correct the quotes");
      }
      if (role == ColumnRole::ignored) continue;
      if (is_missing(without_quotes(field))) {
        complete = go_without(field, column, output, row) && complete;
      } else if (role == ColumnRole::label) {
        output.labels[row] = field;
      } else if (role == ColumnRole::weight) {
        output.weights[row] = read_weight(field, column);
      } else {
        features[columns_.positions[column]] = read_number(field, column);
      }
    }
    if (!cursor.rest_is_empty()) refuse_width(start);
    return complete;
  }

  // Whether the row stays.
  [[nodiscard]] bool go_without(std::string_view field, std::size_t column, const Output& output,
                                std::size_t row) const {
    if (drop_missing_) return false;
    if (!columns_.for_a_model || columns_.roles[column] != ColumnRole::label) {
      refuse_missing(field, column);
    }
    output.labels[row] = {};
    return true;
  }

  [[nodiscard]] double read_number(std::string_view field, std::size_t column) const {
    const std::optional<double> value = parse_number(without_quotes(field), head_.decimal_mark);
    if (!value) refuse_text(field, column);
    if (!std::isfinite(*value)) {
      refuse(field, column, "is infinite", "correct it" + or_ignore(column));
    }
    return *value;
  }

  [[nodiscard]] double read_weight(std::string_view field, std::size_t column) const {
    const double weight = read_number(field, column);
    if (weight < 0) refuse(field, column, "is a negative weight", "make it 0 or more");
    return weight;
  }

  [[nodiscard]] std::string or_ignore(std::size_t column) const {
    if (columns_.roles[column] != ColumnRole::feature) return ", or choose another column";
    if (columns_.for_a_model) return "";
    return fmt::format(", or leave the column out with {} {}", columns_.ignore_option(),
                       head_.option_value(column));
  }

  [[noreturn]] void refuse_missing(std::string_view field, std::size_t column) const {
    file_.refuse(
        field, head_.describe(column),
        field.empty() ? "a value is missing" : fmt::format("{} is a missing value", excerpt(field)),
        (columns_.of_a_factor ? "fill it in" : "leave out such rows with --drop-missing") +
            or_ignore(column));
  }

  [[noreturn]] void refuse_text(std::string_view field, std::size_t column) const {
    if (kind_of(field) == FieldKind::number || has_grouped_digits(without_quotes(field))) {
      refuse(field, column,
             fmt::format("is not a number with a decimal {}",
                         head_.decimal_mark == '.' ? "point" : "comma"),
             "write all numbers with one decimal mark and no thousands separator, or name the mark "
             "with --decimal");
    }
    if (columns_.for_a_model || head_.kinds[column] != FieldKind::text ||
        columns_.roles[column] != ColumnRole::feature) {
      refuse(field, column, "is not a number", "correct it" + or_ignore(column));
    }
    // Naming all such columns saves a run for each.
    constexpr std::size_t longest_list = 200;
    std::string list;
    for (std::size_t other = column; other < head_.width() && list.size() < longest_list; ++other) {
      if (head_.kinds[other] != FieldKind::text || columns_.roles[other] != ColumnRole::feature)
        continue;
      list += (list.empty() ? "" : ",") + head_.option_value(other);
    }
    refuse(field, column, "is text, not a number",
           fmt::format("leave out the text with {} {}{}", columns_.ignore_option(), list,
                       columns_.of_a_factor ? "" : ", or name the labels with --label"));
  }

  [[noreturn]] void refuse_width(FieldCursor row) const {
    const char* place = row.place();
    std::size_t fields = 0;
    for (; row.has_field(); ++fields) row.next_field();
    file_.refuse(place, {},
                 fmt::format("the row has {} field{}, but the table has {} columns", fields,
                             fields == 1 ? "" : "s", head_.width()),
                 fields < head_.width() ? "complete or remove the row"
                                        : "correct the row, and quote text that has a separator");
  }

  [[noreturn]] void refuse(std::string_view field, std::size_t column, std::string_view fault,
                           std::string_view remedy) const {
    file_.refuse(field, head_.describe(column), fmt::format("{} {}", excerpt(field), fault),
                 remedy);
  }

  const TextFile& file_;
  const TableHead& head_;
  const TableColumns& columns_;
  bool drop_missing_;
};

void list_dropped(std::span<const ChunkResult> results, TableRows& rows) {
  std::size_t dropped = 0;
  for (const ChunkResult& result : results) dropped += result.dropped;
  rows.dropped.reserve(dropped);
  std::size_t rows_before = 0;
  for (const ChunkResult& result : results) {
    if (rows.dropped.empty()) rows.first_dropped = result.first_dropped;
    for (std::size_t row = 0; row < result.is_dropped.size(); ++row) {
      if (result.is_dropped[row]) rows.dropped.push_back(rows_before + row);
    }
    rows_before += result.kept + result.dropped;
  }
}

}  // namespace

TableRows parse_table_rows(const TextFile& file, const TableHead& head, const TableColumns& columns,
                           bool drop_missing) {
  std::vector<std::string_view> chunks;
  for (const std::string_view piece : head.body) {
    const char* end = piece.data() + piece.size();
    const auto boundary = [&](const char* start, const char* line) {
      return FieldCursor({start, end}, head.separator).row_boundary(line);
    };
    std::ranges::copy(split_into_chunks(piece, boundary), std::back_inserter(chunks));
  }
  std::vector<Slot> slots(chunks.size());
  for_each_in_parallel(chunks.size(), [&](std::size_t i) {
    // A row takes a byte for each column, so blank lines cannot inflate a wide table.
    slots[i].capacity = std::min(count_lines(chunks[i]), (chunks[i].size() / head.width()) + 1);
  });

  TableRows rows;
  const std::size_t most_rows = place_slots(slots);
  const SpoolBuffer features(most_rows * columns.features * sizeof(double));
  if (columns.has(ColumnRole::label)) rows.labels.resize(most_rows);
  if (columns.has(ColumnRole::weight)) rows.weights.resize(most_rows);
  const Output output{features.as<double>().data(), rows.labels.data(), rows.weights.data()};

  const TableRowParser parser(file, head, columns, drop_missing);
  std::vector<ChunkResult> results(chunks.size());
  for_each_in_parallel(chunks.size(), [&](std::size_t i) {
    results[i] = parser.parse(chunks[i], output, slots[i].first);
    slots[i].used = results[i].kept;
  });

  list_dropped(results, rows);
  const std::size_t kept = close_gaps(slots, output.features, columns.features);
  if (columns.has(ColumnRole::label)) rows.labels.resize(close_gaps(slots, output.labels));
  if (columns.has(ColumnRole::weight)) rows.weights.resize(close_gaps(slots, output.weights));
  rows.features = dense_block(Element::float64, kept, columns.features,
                              features.bytes().slice(0, kept * columns.features * sizeof(double)));
  return rows;
}

}  // namespace firstk
