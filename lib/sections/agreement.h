#pragma once

#include "lib/sections/passes.h"

// Some guesses take all rows, so sections may come to different ones.

namespace firstk {

/// Puts in the plan what some sections have found and others have missed: an index of 0, a decimal
/// comma, or a label that is no number. Returns whether the sections must then be read again.
bool settle_guesses(std::span<const SectionFacts> sections, InputPlan& plan);

/// The verdicts on all rows. Returns the warnings, or throws InputError.
std::vector<std::string> judge_sections(std::span<const SectionFacts> sections);

/// The columns that some sections took for categories, although another has numbers there, or none
/// has a value.
std::vector<std::uint64_t> columns_of_numbers(std::span<const SectionFacts> sections);

/// With the levels of all sections, which must agree on their categories.
DataLayout merge_layouts(std::span<const SectionFacts> sections);

}  // namespace firstk
