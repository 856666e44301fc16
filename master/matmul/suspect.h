#pragma once

#include "lib/wire/terms.h"

namespace firstk {

/// A result that a round used, and how far it is off, as a multiple of what is allowed.
struct Suspect {
  WorkerId worker = 0;
  double excess = 0;
};

}  // namespace firstk
