#pragma once

#include <memory>

#include "master/drivers/round/schedule.h"

namespace firstk {

/// For workers that gather their results, and so say nothing until they are done. Soon after the
/// first is done, the others are asked how far they have got. Only then does `schedule` steer.
std::unique_ptr<Schedule> after_progress_poll(std::unique_ptr<Schedule> schedule);

}  // namespace firstk
