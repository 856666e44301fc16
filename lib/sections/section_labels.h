#pragma once

#include "lib/io/labelled_data.h"
#include "lib/sections/passes.h"

// The labels of an input are judged and numbered once, from what its sections report.

namespace firstk {

/// Only the selected rows count. The section's first row has this number.
LabelFacts survey_labels(const LabelledData& section, const LabelPass& pass,
                         const Reweighting& reweighting, std::size_t first_row);

/// The labels of all sections, as data with one row for each distinct label and no features.
/// Where any section has a label that is no number, all must have been read as text.
LabelledData merge_labels(const InputPlan& plan, std::span<const LabelFacts> sections);

/// A double for each row, as the fit's loss takes it. Throws InputError.
Bytes encode_section_labels(const LabelledData& section, const Encoding& encoding);

}  // namespace firstk
