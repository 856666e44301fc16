#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace firstk::cli {

/// What --help prints for `command`, whose name is empty for the program itself. We write it
/// ourselves because CLI11's layout changes with its version, and newer ones reflow the examples.
std::string help_text(const Command& command, std::span<const Command> commands);

}  // namespace firstk::cli
