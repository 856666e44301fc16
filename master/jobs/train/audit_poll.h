#pragma once

#include <map>
#include <set>

#include "master/session.h"

namespace firstk {

/// Sends the order to those of the workers that are present, and returns the answers that come in
/// time. The first gets `patience`, and the last `dispensable` ones get twice as long as the
/// slowest that has answered. Any more get longer, since their rows would have to be sent again.
std::map<WorkerId, AuditAnswer> poll_workers(Session& session, const std::set<WorkerId>& workers,
                                             Audit order, Seconds patience,
                                             std::size_t dispensable);

}  // namespace firstk
