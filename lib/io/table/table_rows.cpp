#include "lib/io/table/table_rows.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/categories/categories.h"
#include "lib/io/common/chunks.h"
#include "lib/io/common/text.h"
#include "lib/io/table/table_fields.h"
#include "lib/io/table/text_columns.h"

namespace firstk {
namespace {

struct Output {
  double* features = nullptr;
  std::string_view* labels = nullptr;
  double* weights = nullptr;
  double* offsets = nullptr;
};

struct ChunkResult {
  std::size_t kept = 0;
  std::vector<bool> dropped;
  // The first place of each kind in the chunk, or null.
  const char* dropped_row = nullptr;
  const char* empty_row = nullptr;
  const char* stray_quote = nullptr;
};

/// For each column, the codes of the fields that one chunk has met. They spare a lock for each
/// cell.
using KnownCodes = std::vector<std::unordered_map<std::string_view, std::uint32_t>>;

// Such as 1,234.5 or 1 234,5, or with a minus sign or digits that are not ASCII.
bool is_in_other_notation(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  return starts_like_number(word) && std::ranges::all_of(word, [](unsigned char letter) {
           return letter >= 0x80 ||
                  std::string_view("0123456789.,' ").find(letter) != std::string_view::npos;
         });
}

class TableRowParser {
 public:
  TableRowParser(const TextFile& file, const TableHead& head, const TableColumns& columns,
                 const Categories& categories, bool drop_missing)
      : file_(file),
        head_(head),
        columns_(columns),
        categories_(categories),
        drop_missing_(drop_missing) {}

  // Fills the output from row `first` on.
  [[nodiscard]] ChunkResult parse(std::string_view chunk, const Output& output,
                                  std::size_t first) const {
    ChunkResult result;
    KnownCodes known;
    const char* gap = chunk.data();
    for (FieldCursor cursor(chunk, head_.separator); cursor.next_row(); gap = cursor.finish_row()) {
      const char* row = cursor.place();
      if (row != gap) note_empty_row(gap, row, result);
      if (*row == '#' && head_.is_comment(FieldCursor(cursor).next_field())) continue;
      const bool complete = read_row(cursor, output, first + result.kept, known, result);
      if (drop_missing_) result.dropped.push_back(!complete);
      if (complete) ++result.kept;
      if (!complete && result.dropped_row == nullptr) result.dropped_row = row;
    }
    note_empty_row(gap, chunk.data() + chunk.size(), result);
    return result;
  }

 private:
  // Between two rows, a line of separators is a row without values. So is any line of one column.
  void note_empty_row(const char* at, const char* end, ChunkResult& result) const {
    for (; at != end && result.empty_row == nullptr; at = skip_line(at, end)) {
      const char* stop = find_line_end(at, end);
      const bool separated = head_.separator != ' ' && std::find(at, stop, head_.separator) != stop;
      if (stop != end && (separated || head_.width() == 1)) result.empty_row = at;
    }
  }

  // Two stray quotes, such as inch marks, make one field of the rows between them. Its last line
  // and its first then add up to a row.
  [[nodiscard]] bool hides_rows(std::string_view quoted) const {
    const char* first_end = find_line_end(quoted.data(), quoted.data() + quoted.size());
    if (first_end == quoted.data() + quoted.size()) return false;
    std::string line(quoted.substr(quoted.find_last_of("\r\n") + 1));
    line.back() = '_';
    FieldCursor cursor(line.append(quoted.data() + 1, first_end), head_.separator);
    cursor.next_row();
    const SampleRow row = firstk::read_row(cursor);
    return row.fields.size() >= head_.width() && row.count(FieldKind::number) > 0;
  }

  // False where the row lacks a value.
  bool read_row(FieldCursor& cursor, const Output& output, std::size_t row, KnownCodes& known,
                ChunkResult& result) const {
    const FieldCursor start = cursor;
    double* features = output.features + (row * columns_.features);
    const std::size_t width = head_.width();
    bool complete = true;
    if (output.offsets != nullptr) output.offsets[row] = 0;
    for (std::size_t column = 0; column < width; ++column) {
      if (!cursor.has_field()) refuse_width(start);
      const ColumnRole role = columns_.roles[column];
      if (role == ColumnRole::feature && !columns_.is_category(column) &&
          cursor.next_number(head_.decimal_mark, features[columns_.positions[column]])) {
        continue;
      }
      const std::string_view field = cursor.next_field();
      if (field.starts_with('"')) check_quotes(start, field, column, result);
      if (role == ColumnRole::ignored) continue;
      if (columns_.is_category(column)) {
        features[columns_.positions[column]] = code_of(field, column, known);
      } else if (is_missing(without_quotes(field))) {
        complete = go_without(field, column, output, row) && complete;
      } else {
        store(field, column, output, row);
      }
    }
    if (!cursor.rest_is_empty()) refuse_width(start);
    return complete;
  }

  void check_quotes(const FieldCursor& row, std::string_view field, std::size_t column,
                    ChunkResult& result) const {
    if (without_quotes(field).size() == field.size()) {
      refuse_backslash(row);
      refuse(field, column, "has a quote that does not close at its end", "correct the quotes");
    }
    if (result.stray_quote == nullptr && hides_rows(field)) result.stray_quote = field.data();
  }

  void store(std::string_view field, std::size_t column, const Output& output,
             std::size_t row) const {
    const ColumnRole role = columns_.roles[column];
    if (role == ColumnRole::label) {
      output.labels[row] = field;
      return;
    }
    const double number = read_number(field, column);
    if (role == ColumnRole::feature) {
      output.features[(row * columns_.features) + columns_.positions[column]] = number;
    } else if (role == ColumnRole::weight) {
      if (number < 0) refuse(field, column, "is a negative weight", "make it 0 or more");
      output.weights[row] = number;
    } else if (role == ColumnRole::exposure) {
      if (number <= 0)
        refuse(field, column, "is no exposure above 0", "correct it, or remove the row");
      output.offsets[row] += std::log(number);
    } else {
      output.offsets[row] += number;
    }
  }

  std::uint32_t code_of(std::string_view field, std::size_t column, KnownCodes& known) const {
    known.resize(head_.width());
    const auto [entry, is_new] = known[column].try_emplace(field);
    if (!is_new) return entry->second;
    if (columns_.kinds[column] == ColumnKind::text && is_number(field))
      refuse(field, column, "is a number in a column of text",
             advice_on_mixture(head_, columns_, column));
    return entry->second =
               categories_.coder(columns_.positions[column]).code_of(text_of_field(field));
  }

  // Whether the row stays.
  [[nodiscard]] bool go_without(std::string_view field, std::size_t column, const Output& output,
                                std::size_t row) const {
    const bool is_spare_label =
        columns_.roles[column] == ColumnRole::label && !columns_.kept.empty();
    if (drop_missing_ && !is_spare_label) return false;
    if (!columns_.for_a_model || columns_.roles[column] != ColumnRole::label) {
      refuse_missing(field, column);
    }
    output.labels[row] = {};
    return true;
  }

  [[nodiscard]] double read_number(std::string_view field, std::size_t column) const {
    std::optional<double> value = parse_number(without_quotes(field), head_.decimal_mark);
    if (!value) value = parse_boolean(without_quotes(field));
    if (!value) refuse_text(field, column);
    if (!std::isfinite(*value)) {
      refuse(field, column, "is infinite", "correct it" + or_ignore(column));
    }
    return *value;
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
        (columns_.of_a_factor ? "fill it in"
                              : spell_options("leave out such rows with @drop_missing")) +
            or_ignore(column));
  }

  [[noreturn]] void refuse_text(std::string_view field, std::size_t column) const {
    const bool may_be_category = head_.kinds[column] == FieldKind::text && !columns_.for_a_model &&
                                 !columns_.of_a_factor &&
                                 columns_.roles[column] == ColumnRole::feature;
    if (kind_of(field) == FieldKind::number || is_in_other_notation(without_quotes(field))) {
      refuse(field, column,
             fmt::format("is not a number with a decimal {}",
                         head_.decimal_mark == '.' ? "point" : "comma"),
             spell_options("write all numbers with ASCII digits and minus signs, one decimal mark "
                           "and no thousands separator, or name the mark with @decimal") +
                 or_ignore(column) +
                 (may_be_category ? phrase(", or give @categorical {}", head_.option_value(column))
                                  : ""));
    }
    if (!columns_.of_a_factor || head_.kinds[column] != FieldKind::text)
      refuse(field, column, "is not a number", advice_on_mixture(head_, columns_, column));
    // Naming all such columns saves a run for each.
    constexpr std::size_t longest_list = 200;
    std::string list;
    for (std::size_t other = column; other < head_.width() && list.size() < longest_list; ++other) {
      if (head_.kinds[other] != FieldKind::text || columns_.roles[other] != ColumnRole::feature)
        continue;
      list += (list.empty() ? "" : ",") + head_.option_value(other);
    }
    refuse(field, column, "is text, not a number",
           fmt::format("leave out the text with {} {}", columns_.ignore_option(), list));
  }

  // Spark writes such quotes by default. They may be why a row does not parse.
  void refuse_backslash(FieldCursor row) const {
    const char* start = row.place();
    if (std::string_view(start, row.finish_row()).find("\\\"") == std::string_view::npos) return;
    file_.refuse(start, {}, "a backslash does not escape a quote in a table",
                 "write \\\" as \"\", as Spark does with option(\"escape\", '\"')");
  }

  [[noreturn]] void refuse_width(FieldCursor row) const {
    refuse_backslash(row);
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
  const Categories& categories_;
  bool drop_missing_;
};

void report_lost_rows(const TextFile& file, const TableHead& head, const TableColumns& columns,
                      std::span<const ChunkResult> results, LabelledData& data) {
  const auto first = [&](const char* ChunkResult::* place) -> const char* {
    const auto found = std::ranges::find_if(results, place);
    return found == results.end() ? nullptr : (*found).*place;
  };
  if (const char* row = first(&ChunkResult::dropped_row); row != nullptr && file.is_whole) {
    const std::size_t kept = data.features->shape().rows;
    report_dropped_rows(kept == 0 ? file.path : file.locate(row), data.dropped.size(), kept,
                        data.warnings);
    data.warnings.back() += ", the first here";
  }
  // In training, no result depends on where a row stands.
  const char* empty =
      columns.for_a_model || columns.of_a_factor ? first(&ChunkResult::empty_row) : nullptr;
  const char* end = file.text.data() + file.text.size();
  if (empty != nullptr && FieldCursor({empty, end}, head.separator).next_row()) {
    data.warnings.push_back(
        file.locate(empty) +
        ": skipped a row without values, and any like it, so later rows move up");
  }
  if (const char* quote = first(&ChunkResult::stray_quote)) {
    data.warnings.push_back(
        file.locate(quote) +
        ": a quote makes one field of lines that look like rows; if they are, remove it");
  }
}

}  // namespace

TableRows parse_table_rows(const TextFile& file, const TableHead& head, const TableColumns& columns,
                           const ReadRequest& request, LabelledData& data) {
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
    file.require_utf8(chunks[i]);
    // A row takes a byte for each column, so blank lines cannot inflate a wide table.
    slots[i].capacity = std::min(count_lines(chunks[i]), (chunks[i].size() / head.width()) + 1);
  });

  TableRows rows;
  const std::size_t most_rows = place_slots(slots);
  const SpoolBuffer features(most_rows * columns.features * sizeof(double));
  if (columns.has(ColumnRole::label)) rows.labels.resize(most_rows);
  if (columns.has(ColumnRole::weight)) data.weights.resize(most_rows);
  if (columns.has_offsets()) data.offsets.resize(most_rows);
  const Output output{features.as<double>().data(), rows.labels.data(), data.weights.data(),
                      columns.has_offsets() ? data.offsets.data() : nullptr};
  Categories categories(columns.features, request.layout, request.options.hash);
  for (std::size_t column = 0; column < head.width(); ++column) {
    if (columns.is_category(column)) categories.add(columns.positions[column]);
  }

  const TableRowParser parser(file, head, columns, categories, request.options.drop_missing);
  std::vector<ChunkResult> results(chunks.size());
  for_each_in_parallel(chunks.size(), [&](std::size_t i) {
    results[i] = parser.parse(chunks[i], output, slots[i].first);
    slots[i].used = results[i].kept;
  });

  for (const ChunkResult& result : results) {
    data.dropped.insert(data.dropped.end(), result.dropped.begin(), result.dropped.end());
  }
  const std::size_t kept = close_gaps(slots, output.features, columns.features);
  if (columns.has(ColumnRole::label)) rows.labels.resize(close_gaps(slots, output.labels));
  if (columns.has(ColumnRole::weight)) data.weights.resize(close_gaps(slots, output.weights));
  if (columns.has_offsets()) data.offsets.resize(close_gaps(slots, output.offsets));
  rows.cells = dense_block(Element::float64, kept, columns.features,
                           features.bytes().slice(0, kept * columns.features * sizeof(double)));
  data.layout = columns.layout(head);
  categories.finish(rows.cells, data);
  report_lost_rows(file, head, columns, results, data);
  return rows;
}

}  // namespace firstk
