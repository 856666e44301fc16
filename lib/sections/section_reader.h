#pragma once

#include "lib/io/labelled_data.h"
#include "lib/model/examples.h"
#include "lib/sections/input_plan.h"

namespace firstk {

/// The section's rows, copied into memory. The features are finite.
/// Labels and weights that have files of their own are left out. Throws InputError.
LabelledData read_section(const InputPlan& plan, std::size_t section);
/// The same for rows that the master has sent.
LabelledData take_section(const InputPlan& plan, std::size_t section, const Examples& rows);

[[noreturn]] void refuse_difference(const std::string& name);

/// Of the features, labels and weights.
std::uint64_t checksum_of(const LabelledData& rows);

}  // namespace firstk
