#pragma once

#include "lib/io/table_sample.h"

namespace firstk {

/// Cuts `body`, the file's text from its first row of data on, into a piece for each part. A later
/// part may repeat the header, and titles of the same number of lines. Those are left out.
std::vector<std::string_view> split_body(const TextFile& file, std::string_view body,
                                         const std::optional<SampleRow>& header, char separator);

}  // namespace firstk
