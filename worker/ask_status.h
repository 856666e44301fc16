#pragma once

#include <string>

#include "firstk/worker.h"

namespace firstk {

/// Joins the master only to fetch the description of its job. Throws InputError and RunError.
std::string ask_status(const WorkerOptions& options);

}  // namespace firstk
