#pragma once

#include <map>
#include <set>

#include "master/session.h"

namespace firstk {

/// Sends the order to those of the workers that are present, and returns the answers that come in
/// time. A worker gets twice as long as the slowest that has answered, and the first gets
/// `patience`.
std::map<WorkerId, AuditAnswer> poll_workers(Session& session, const std::set<WorkerId>& workers,
                                             Audit order, Seconds patience);

}  // namespace firstk
