#pragma once

#include "bench/lab/workload.h"

namespace firstk::lab {

/// Runs the workload on a new session whose workers have all joined. A job that cannot be done or
/// cannot finish gives a run with a failure. The activity needs a session that traces.
Run measure(const Workload& workload, Session& session, const Scheme& scheme);

}  // namespace firstk::lab
