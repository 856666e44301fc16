#pragma once

#include "firstk/report.h"

namespace firstk {

/// `report` without the times, bytes, flops and events that an earlier one of its run had.
Report since(const Report& earlier, Report report);

}  // namespace firstk
