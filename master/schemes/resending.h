#pragma once

#include <memory>

#include "master/drivers/round/schedule.h"

namespace firstk {

/// How long a worker may be silent, where another has done the same work in `quickest`.
Seconds patience_before_resending(Seconds quickest);

/// For a round that needs every row, under a scheme that may have no copy of some. `schedule`
/// steers as usual. Once a worker has been silent several times as long as the first took to
/// finish, its units are also sent to idle workers, from the input.
std::unique_ptr<Schedule> with_resending(std::unique_ptr<Schedule> schedule);

}  // namespace firstk
