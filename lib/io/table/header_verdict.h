#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/io/table/table_sample.h"

namespace firstk {

/// The doubtful verdicts deserve a warning.
enum class HeaderVerdict : std::uint8_t { data, doubtful_data, doubtful_header, header };

/// Whether `first` names the columns of the rows `below`, which all have its width.
HeaderVerdict judge_first_row(const SampleRow& first, std::span<const SampleRow> below,
                              std::span<const std::string> known_names);

}  // namespace firstk
