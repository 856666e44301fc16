#pragma once

#include <string>

#include "lib/base/bytes.h"

namespace firstk {

/// All members, one after another. Throws InputError for data that is cut short or damaged.
Bytes gunzip(const std::string& name, const Bytes& content);

}  // namespace firstk
