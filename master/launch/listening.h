#pragma once

#include "master/settings.h"

namespace firstk {

/// Throws RunError where this process may not open a link to every worker.
void require_descriptors(const Settings& settings);

/// Warns where --listen has a name that turned out to be a loopback address.
void warn_of_loopback(const Settings& settings, const Address& bound);

}  // namespace firstk
