#pragma once

#include <string_view>

#include "lib/wire/terms.h"

namespace firstk {

/// A result that a round used, and how far it is off, as a multiple of what is allowed.
struct Suspect {
  WorkerId worker = 0;
  double excess = 0;
};

/// Throws the RunError for a wrong product that no worker is to blame for.
[[noreturn]] void refuse_unexplained();

/// Throws the InputError for a factor that is no longer what was sent.
[[noreturn]] void refuse_changed(std::string_view name);

}  // namespace firstk
