#pragma once

#include <vector>

#include "lib/wire/messages.h"

namespace firstk::test {

/// Several valid messages of every kind, with seeded random fields. New kinds and fields are
/// picked up from `Message` and each `fields`.
std::vector<Message> sample_messages();

}  // namespace firstk::test
