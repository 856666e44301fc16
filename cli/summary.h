#pragma once

#include <string>
#include <vector>

#include "firstk/report.h"

namespace firstk::cli {

/// The closing lines of a run: what `outcome` took, and which workers were slow or lost.
std::vector<std::string> summarize(const std::string& outcome, const Report& report);

}  // namespace firstk::cli
