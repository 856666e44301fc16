#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "lib/io/content.h"
#include "lib/io/labelled_data.h"

namespace firstk {

// A side file has one value for each row of a data file: a vector in a matrix file, or a text with
// one value on each line. `dropped` lists, in order, the rows of the data file that `data` lacks.
// Both functions do nothing for an empty path, and throw InputError.

void read_labels_file(const std::string& path, std::span<const std::size_t> dropped,
                      LabelledData& data);

/// For a file that has been loaded.
void read_labels(InputParts parts, std::span<const std::size_t> dropped, LabelledData& data);

void read_weights_file(const std::string& path, std::span<const std::size_t> dropped,
                       LabelledData& data);

}  // namespace firstk
