#include "lib/io/table/csv_writer.h"

#include <cmath>

#include "lib/io/common/number_writer.h"
#include "lib/io/common/text.h"

namespace firstk {

void write_csv(OutputFile& file, const Block& matrix, bool one_dimensional) {
  NumberWriter out(file);
  with_type(matrix.element, [&]<class T>(T zero) {
    for (std::size_t i = 0; i < matrix.rows; ++i) {
      const Row<T> row = matrix.row<T>(i);
      for (std::size_t j = 0, e = 0; j < matrix.cols; ++j) {
        const bool stored = e < row.values.size() && row.column(e) == j;
        // Without points, 0,1,2 would pass for the header that pandas writes.
        out.put(stored ? row.values[e++] : zero,
                one_dimensional || j + 1 == matrix.cols ? '\n' : ',', NumberWriter::Point::always);
      }
    }
  });
  out.flush();
}

std::string csv_field(std::string text) {
  // A sign alone, and a number such as -1, are no formula.
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  const bool formula =
      text.size() > 1 && start < text.size() && text.find_first_of("=+-@") == start;
  if (formula && !std::isfinite(parse_real(text).value_or(NAN))) text.insert(0, 1, '\'');
  return text.find_first_of(",;\t\"\r\n") == std::string::npos ? text : csv_quoted(text);
}

std::string csv_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace firstk
