#pragma once

#include <string>
#include <string_view>

#include "lib/io/common/output_file.h"
#include "lib/matrix/block.h"

namespace firstk {

/// Every entry, without a header. `one_dimensional` writes a single row as a column.
void write_csv(OutputFile& file, const Block& matrix, bool one_dimensional);

/// One cell of text in a spreadsheet: quoted where needed, and with a ' before a formula.
std::string csv_field(std::string text);
std::string csv_quoted(std::string_view text);

}  // namespace firstk
