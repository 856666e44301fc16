#pragma once

#include <memory>

#include "lib/base/watched_file.h"
#include "lib/matrix/row_source.h"

namespace firstk {

/// An array that lies in a mapping of `file`. Its rows are copied out as they are read, so a file
/// that shrinks raises no signal. Each read adds the file to the thread's InputWatch.
Source source_of(StoredArray array, std::shared_ptr<const WatchedFile> file);

}  // namespace firstk
