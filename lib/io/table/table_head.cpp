#include "lib/io/table/table_head.h"

#include <algorithm>
#include <optional>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/io/table/header_verdict.h"
#include "lib/io/table/table_fields.h"

namespace firstk {
namespace {

std::vector<FieldKind> column_kinds(std::span<const SampleRow> rows, std::size_t width) {
  std::vector<FieldKind> kinds(width, FieldKind::missing);
  for (const SampleRow& row : rows) {
    for (std::size_t column = 0; column < width; ++column) {
      if (kinds[column] == FieldKind::number) continue;
      const FieldKind kind = kind_of(row.fields[column]);
      if (kind != FieldKind::missing) kinds[column] = kind;
    }
  }
  return kinds;
}

// A spreadsheet pads its titles with separators to the table's width.
bool is_padded_title(const SampleRow& row, const SampleRow& next) {
  if (row.filled_width() >= next.filled_width()) return false;
  return next.count(FieldKind::number) == 0 || (row.filled_width() == 1 && next.filled_width() > 2);
}

bool repeats(const SampleRow& header, const SampleRow& row) {
  // R leaves out an empty first name.
  const bool short_by_one =
      header.fields.front().empty() && row.filled_width() + 1 == header.filled_width();
  return std::ranges::equal(
      std::span(row.fields).first(row.filled_width()),
      std::span(header.fields).first(header.filled_width()).subspan(short_by_one ? 1 : 0), {},
      without_quotes, without_quotes);
}

class HeadReader {
 public:
  HeadReader(const TextFile& file, const Dialect& dialect, LabelledData& data)
      : file_(file),
        dialect_(dialect),
        data_(data),
        text_(dialect.without_preamble(file.text)),
        sample_(sample_table(file, text_, dialect)) {
    sort_rows();
  }

  TableHead read(std::span<const std::string> known_names) {
    const char* top = rows_.front().place();
    const std::optional<SampleRow> header = take_header(known_names);
    for (const SampleRow& title : titles_) skip_title(title, !header && &title == &titles_.back());

    TableHead head;
    head.separator = sample_.separator;
    head.decimal_mark = sample_.decimal_mark;
    std::size_t width = header ? header->filled_width() : 0;
    for (const SampleRow& row : rows_) width = std::max(width, row.filled_width());
    head.kinds = column_kinds(rows_, width);
    for (std::size_t column = 0; header && column < width; ++column) {
      head.names.push_back(text_of_field(header->fields[column]));
    }
    head.place = header ? header->place() : rows_.front().place();
    const char* end = text_.data() + text_.size();
    FieldCursor cursor({header || !titles_.empty() ? top : text_.data(), end}, sample_.separator);
    if (header && header->place() == top && cursor.next_row()) cursor.finish_row();
    file_.require_utf8(file_.text.substr(0, cursor.place() - file_.text.data()));
    head.body = split_body({cursor.place(), end}, header);
    if (width == 1) file_.require_whole_lines();
    data_.guesses.push_back(fmt::format(
        "{}: a table of {} columns separated by {}, with {} and a decimal {}", file_.path, width,
        name_of_separator(head.separator), header ? "a header" : "no header",
        head.decimal_mark == '.' ? "point" : "comma"));
    return head;
  }

 private:
  // Into the titles, and the rows that fit. Others further down are left for the parser to refuse.
  void sort_rows() {
    for (const SampleRow& row : sample_.rows) {
      if (sample_.fits(row) && !row.is_comment()) {
        rows_.push_back(row);
        rows_.back().fields.resize(sample_.width, row.fields.back().substr(0, 0));
      } else if (rows_.empty()) {
        titles_.push_back(row);
      }
    }
    if (rows_.empty() || sample_.filled_width == 0) {
      fail<InputError>("{}: there are no rows; check what wrote the file", file_.path);
    }
    const auto titles =
        static_cast<std::ptrdiff_t>(dialect_.skip_lines ? 0 : count_fitting_titles());
    titles_.insert(titles_.end(), rows_.begin(), rows_.begin() + titles);
    rows_.erase(rows_.begin(), rows_.begin() + titles);
  }

  // A title has the table's width if it is padded, or has as many words as there are columns.
  [[nodiscard]] std::size_t count_fitting_titles() const {
    std::size_t titles = 0;
    for (std::size_t i = 0; i + 1 < rows_.size(); ++i) {
      const SampleRow& row = rows_[i];
      if (kind_of(row.fields.front()) != FieldKind::text) break;
      if (sample_.separator == ' ' && is_header(i + 1)) return i + 1;
      if (row.filled_width() >= sample_.filled_width) break;
      if (is_padded_title(row, rows_[i + 1])) titles = i + 1;
    }
    return titles;
  }

  [[nodiscard]] bool is_header(std::size_t row) const {
    return row + 1 < rows_.size() && rows_[row].count(FieldKind::text) == sample_.width &&
           rows_[row + 1].count(FieldKind::number) > 0;
  }

  std::optional<SampleRow> take_header(std::span<const std::string> known_names) {
    SampleRow first = rows_.front();
    if (dialect_.header == false) return std::nullopt;
    HeaderVerdict verdict = judge_first_row(first, std::span(rows_).subspan(1), known_names);
    if (dialect_.header == true) {
      if (auto above = verdict == HeaderVerdict::data ? header_in_titles() : std::nullopt)
        return above;
      verdict = HeaderVerdict::header;
    }
    if (verdict == HeaderVerdict::doubtful_header) {
      warn(first, spell_options(
                      "read as the header, although it is like data; if it is, give @header='no'"));
    } else if (verdict == HeaderVerdict::doubtful_data) {
      warn(first, spell_options(
                      "read as data, although it is like a header; if it is, give @header='yes'"));
    }
    if (verdict == HeaderVerdict::data || verdict == HeaderVerdict::doubtful_data)
      return header_in_titles();
    rows_.erase(rows_.begin());
    return first;
  }

  // NumPy writes a header as a comment, and R gives the column of row names no name.
  std::optional<SampleRow> header_in_titles() {
    if (titles_.empty() || titles_.back().count(FieldKind::number) > 0) return std::nullopt;
    SampleRow header = titles_.back();
    std::string_view& first = header.fields.front();
    if (first.starts_with('#')) {
      first.remove_prefix(std::min(first.find_first_not_of("# "), first.size()));
      if (first.empty() && sample_.separator == ' ') header.fields.erase(header.fields.begin());
    } else if (first.starts_with('"') && rows_.front().fields.front().starts_with('"')) {
      header.fields.insert(header.fields.begin(), first.substr(0, 0));
    } else {
      return std::nullopt;
    }
    if (header.fields.empty() || !sample_.fits(header)) return std::nullopt;
    header.fields.resize(sample_.width);
    titles_.pop_back();
    return header;
  }

  // A broken row or header must not pass for a title.
  void skip_title(const SampleRow& title, bool in_place_of_header) {
    const std::size_t numbers = title.count(FieldKind::number);
    const std::size_t texts = title.count(FieldKind::text);
    const bool like_data =
        numbers > 0 && !rows_.empty() && texts <= rows_.front().count(FieldKind::text);
    const bool like_header = in_place_of_header && numbers == 0 && texts > 1;
    const bool fits = sample_.fits(title);
    const bool comment = title.is_comment();
    if (!comment && !fits &&
        (dialect_.skip_lines || like_data || (like_header && sample_.separator != ' '))) {
      file_.refuse(title.place(), {},
                   fmt::format("the line has {} fields, but the rows below have {}",
                               title.filled_width(), sample_.filled_width),
                   spell_options("correct it, or pass over titles with @skip_lines"));
    }
    const bool doubtful = in_place_of_header && (numbers > 0 || like_header || fits);
    if (comment ? like_data && fits : like_data || doubtful) {
      warn(title,
           spell_options(
               "skipped as a title; correct it if it is the header or a row, or give @skip_lines"));
    } else {
      data_.guesses.push_back(fmt::format("{}: a title, skipped", file_.locate(title.place())));
    }
  }

  // The text after the header, if one of its first `rows` rows is that, and none above it is data.
  [[nodiscard]] std::string_view without_header(std::string_view text, const SampleRow& header,
                                                std::size_t rows) const {
    for (FieldCursor cursor(text, sample_.separator); rows > 0 && cursor.next_row(); --rows) {
      const SampleRow row = read_row(cursor);
      if (repeats(header, row)) return {cursor.finish_row(), text.data() + text.size()};
      if (row.filled_width() != header.filled_width()) continue;
      // Beside a header of numbers, another one cannot be told from data.
      if (row.count(FieldKind::number) == 0 || header.count(FieldKind::text) == 0) {
        file_.refuse(row.place(), {}, "this is not the header of the first part",
                     "give all parts the same header, with its columns in the same order");
      }
      break;
    }
    return text;
  }

  // Cuts `body`, the file's text from its first row of data on, into a piece for each part. A later
  // part may repeat the header and its titles, which are left out, as are the lines that the
  // dialect skips. Throws InputError where it seems to have another header.
  [[nodiscard]] std::vector<std::string_view> split_body(
      std::string_view body, const std::optional<SampleRow>& header) const {
    const auto top_bytes = static_cast<std::size_t>(body.data() - file_.text.data());
    const std::string_view top = dialect_.without_preamble(file_.text.substr(0, top_bytes));
    std::size_t top_rows = 0;
    for (FieldCursor cursor(top, sample_.separator); cursor.next_row();) ++top_rows;

    std::vector<std::string_view> pieces;
    for (const TextFile::Part& part : file_.parts) {
      const char* end = part.text.data() + part.text.size();
      const std::string_view text = dialect_.without_preamble(part.text);
      if (part.text.data() < body.data() || pieces.empty()) {
        pieces.emplace_back(std::min(body.data(), end), end);
      } else if (part.above.bytes > 0) {
        pieces.push_back(part.text);
      } else if (header) {
        pieces.push_back(without_header(text, *header, top_rows));
      } else {
        pieces.push_back(text.substr(text.starts_with(top) ? top.size() : 0));
      }
    }
    return pieces;
  }

  void warn(const SampleRow& row, std::string_view text) {
    data_.warnings.push_back(fmt::format("{}: {}", file_.locate(row.place()), text));
  }

  const TextFile& file_;
  const Dialect& dialect_;
  LabelledData& data_;
  std::string_view text_;
  TableSample sample_;
  std::vector<SampleRow> titles_;
  std::vector<SampleRow> rows_;
};

}  // namespace

std::string TableHead::describe(std::size_t column) const {
  if (names.empty() || names[column].empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, on_one_line(names[column]));
}

std::string TableHead::option_value(std::size_t column) const {
  std::string number = std::to_string(column + 1);
  if (names.empty()) return number;
  // A name wins over a number, so the number must not be spelled as any name is.
  while (std::ranges::count(names, number) > 0) number = fmt::format("0{}", number);
  const std::string& name = names[column];
  const bool plain = !name.empty() && std::ranges::count(names, name) == 1 &&
                     lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") ==
                         std::string::npos;
  return plain ? name : number;
}

TableHead read_table_head(const TextFile& file, const Dialect& dialect,
                          std::span<const std::string> known_names, LabelledData& data) {
  return HeadReader(file, dialect, data).read(known_names);
}

}  // namespace firstk
