#include "lib/io/mtx/mtx_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <string>

#include "lib/io/common/text.h"
#include "lib/io/mtx/mtx.h"

namespace firstk {
namespace {

std::string read_keyword(MtxLines& lines, std::string_view role,
                         std::initializer_list<std::string_view> known, std::string_view remedy) {
  const std::string_view word = take_word(lines.line);
  std::string keyword = lower_case(word);
  if (keyword == "complex" || keyword == "hermitian") {
    lines.refuse(keyword + " matrices are not supported",
                 "write the real and imaginary parts as separate real matrices");
  }
  if (word.empty()) lines.refuse(fmt::format("the banner names no {}", role), remedy);
  if (std::find(known.begin(), known.end(), keyword) == known.end()) {
    lines.refuse(fmt::format("unknown {} {}", role, excerpt(word)), remedy);
  }
  return keyword;
}

MtxHeader read_banner(MtxLines& lines) {
  take_word(lines.rest);
  lines.line = take_line(lines.rest);
  read_keyword(lines, "object", {"matrix"}, "use matrix");
  const std::string format =
      read_keyword(lines, "format", {"coordinate", "array"}, "use coordinate or array");
  const std::string field =
      read_keyword(lines, "field", {"real", "double", "integer", "unsigned-integer", "pattern"},
                   "use real, integer or pattern");
  const std::string symmetry =
      read_keyword(lines, "symmetry", {"general", "symmetric", "skew-symmetric"},
                   "use general, symmetric or skew-symmetric");
  if (const std::string_view extra = take_word(lines.line); !extra.empty()) {
    lines.refuse(fmt::format("unexpected {} after the symmetry", excerpt(extra)),
                 "end the banner there");
  }

  MtxHeader header;
  header.shape.sparse = format == "coordinate";
  header.shape.element = field.ends_with("integer") ? Element::int64 : Element::float64;
  header.pattern = field == "pattern";
  if (symmetry == "symmetric") header.symmetry = Symmetry::symmetric;
  if (symmetry == "skew-symmetric") header.symmetry = Symmetry::skew;
  if (header.pattern && !header.shape.sparse) {
    lines.refuse("an array cannot be a pattern", "use the coordinate format");
  }
  return header;
}

// A symmetric array stores its lower triangle; a skew-symmetric one leaves out the diagonal too.
std::size_t entries_of_array(const Shape& shape, Symmetry symmetry) {
  const std::size_t all = shape.rows * shape.cols;
  if (symmetry == Symmetry::general) return all;
  return (symmetry == Symmetry::symmetric ? all + shape.rows : all - shape.rows) / 2;
}

void read_sizes(MtxLines& lines, MtxHeader& header) {
  Shape& shape = header.shape;
  const std::string_view remedy =
      shape.sparse ? "give the numbers of rows, columns and entries" : "give just rows and columns";
  if (!lines.next()) lines.refuse("the file ends before its size line", remedy);
  const auto read_size = [&] {
    const std::string_view word = take_word(lines.line);
    if (word.empty()) lines.refuse("the size line is incomplete", remedy);
    const auto size = parse_integer<std::size_t>(word);
    if (!size) lines.refuse(fmt::format("{} is not a size", excerpt(word)), remedy);
    return *size;
  };
  shape.rows = read_size();
  shape.cols = read_size();
  header.entries = shape.sparse ? read_size() : entries_of_array(shape, header.symmetry);
  if (const std::string_view extra = take_word(lines.line); !extra.empty()) {
    lines.refuse(fmt::format("unexpected {} after the sizes", excerpt(extra)), remedy);
  }
}

void check_sizes(const MtxLines& lines, const MtxHeader& header) {
  const Shape& shape = header.shape;
  if (const std::size_t longer = std::max(shape.rows, shape.cols); longer > max_dimension) {
    lines.refuse(fmt::format("the dimension {} is above the limit of {}", longer, max_dimension),
                 "split the matrix");
  }
  if (header.symmetry != Symmetry::general && shape.rows != shape.cols) {
    lines.refuse(fmt::format("the {} x {} matrix is not square, so it cannot have a symmetry",
                             shape.rows, shape.cols),
                 "correct the sizes or declare it general");
  }
  // The shortest line is a digit and a line break. A lesser shortfall gets its own line's error.
  if (header.entries > (lines.rest.size() + 1) / 2) {
    lines.refuse(fmt::format("{} entries cannot fit in the {} bytes that follow", header.entries,
                             lines.rest.size()),
                 "correct the sizes, or copy the file again if it is truncated");
  }
}

}  // namespace

bool has_mtx_banner(std::string_view text) {
  constexpr std::size_t search_length = 4096;
  text = without_byte_order_mark(text.substr(0, search_length));
  const std::string word = lower_case(take_word(text));
  // A writer that passes the banner through printf loses one percent sign. One that is otherwise
  // broken must still not be read as the title of a table.
  return word.starts_with("%%matrixmarket") || word.starts_with("%matrixmarket");
}

MtxHeader read_mtx_header(MtxLines& lines) {
  MtxHeader header = read_banner(lines);
  read_sizes(lines, header);
  check_sizes(lines, header);
  return header;
}

}  // namespace firstk
