#pragma once

#include <string>

#include "firstk/report.h"
#include "master/membership/slowness.h"

namespace firstk {

/// Throws InputError.
Report read_report(const std::string& path);

/// In GFLOPS: the run's pace, or else the median of its speeds. Throws InputError.
double reference_speed(const Report& report);

/// Repeats a run's speeds, relative to its reference speed. Workers and rounds beyond
/// the report's start over. A worker that was lost for good dies in the same round; one that came
/// back, joined late or was replaced is frozen for the rounds that it missed.
/// Throws InputError where the report has no speeds.
Slowdown replay_speeds(const Report& report);

}  // namespace firstk
