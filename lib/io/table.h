#pragma once

#include "lib/io/labelled_data.h"
#include "lib/io/read_request.h"
#include "lib/io/text_file.h"

namespace firstk {

/// Reads CSV, TSV or space-separated text, and the files that --labels and --weights name.
/// Throws InputError.
LabelledData read_table(const TextFile& file, const ReadRequest& request);

}  // namespace firstk
