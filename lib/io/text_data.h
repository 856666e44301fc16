#pragma once

#include "lib/io/content.h"
#include "lib/io/labelled_data.h"
#include "lib/io/read_request.h"

namespace firstk {

/// Reads LIBSVM or a table, whichever the text is, and the files that --labels and --weights name.
/// Throws InputError.
LabelledData read_text_data(InputParts parts, const ReadRequest& request);

}  // namespace firstk
