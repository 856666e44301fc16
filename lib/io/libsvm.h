#pragma once

#include <string_view>

#include "lib/io/labelled_data.h"
#include "lib/io/read_request.h"
#include "lib/io/text_file.h"

namespace firstk {

/// Whether the first lines are more like LIBSVM's than like a table's.
bool is_libsvm(std::string_view text, const ReadRequest& request);

/// Leaves the files of --labels and --weights to the caller. Throws InputError.
LabelledData read_libsvm(const TextFile& file, const ReadRequest& request);

}  // namespace firstk
