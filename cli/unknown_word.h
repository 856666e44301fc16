#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace firstk::cli {

/// Throws InputError for a word that has no place after the `chosen` command, which may be null,
/// and says what may have been meant. An empty word stands for a command that is missing.
[[noreturn]] void refuse_word(const std::string& word, const Command* chosen,
                              std::span<const Command> commands);

}  // namespace firstk::cli
