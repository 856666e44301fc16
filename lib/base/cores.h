#pragma once

#include <optional>
#include <string>

namespace firstk {

/// The cores that this process may run on, or fewer under a CPU quota.
int usable_cores();

/// The cores' worth of time that its control groups allow, rounded up. `root` stands for "/".
std::optional<int> cpu_quota(const std::string& root = "/");

}  // namespace firstk
