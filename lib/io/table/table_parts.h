#pragma once

#include "lib/io/table/table_sample.h"

namespace firstk {

/// Cuts `body`, the file's text from its first row of data on, into a piece for each part. A later
/// part may repeat the header and its titles, which are left out, as are the lines that the dialect
/// skips. Throws InputError where it seems to have another header.
std::vector<std::string_view> split_body(const TextFile& file, const Dialect& dialect,
                                         std::string_view body,
                                         const std::optional<SampleRow>& header, char separator);

}  // namespace firstk
