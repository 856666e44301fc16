#pragma once

#include <string>

#include "firstk/options.h"
#include "firstk/report.h"

namespace firstk {

inline constexpr std::string_view idle_stage = "idle";

/// What `firstk status` prints: a line of progress, and a table of the workers.
std::string describe_status(const Progress& progress, const Report& report);

}  // namespace firstk
