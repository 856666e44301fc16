#pragma once

#include "lib/sections/passes.h"

// The passes over a section's features alone. They throw WireError for an order that does not fit.

namespace firstk {

Numbers run_pass(const NormPass& pass, const Block& features);
Numbers run_pass(const RightProbePass& pass, const Block& features, const ProbeVector& vector);
Numbers run_pass(const LeftProbePass& pass, const Block& features);

}  // namespace firstk
