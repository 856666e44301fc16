#pragma once

#include <variant>

#include "lib/wire/audit_messages.h"
#include "lib/wire/function_messages.h"
#include "lib/wire/membership_messages.h"
#include "lib/wire/peer_messages.h"
#include "lib/wire/round_messages.h"

namespace firstk {

/// A message's position here is its number on the wire, and its `fields` list what crosses the
/// wire, in order. docs/protocol.md says who sends what, and when.
using Message =
    std::variant<Hello, Refusal, Challenge, Join, Welcome, WrongSecret, Heartbeat, Goodbye, Status,
                 Panel, Stored, Fetch, Fetched, Drop, Shard, Inventory, Start, Steer, Reply,
                 OpenPort, Peer, Unreachable, Parcel, Relay, Iterate, Push, JoinTeam, RunSteps,
                 StepsDone, Audit, AuditAnswer, Dial, Dialled, PassOn, OperandSlab, SlabTaken,
                 SumOrder, SumSlab, ExchangePoll, ExchangeStatus, InputNote, Errand, ErrandDone,
                 Load, Loaded, SectionRequest, SectionCopy, DefineFunction, FunctionReport>;

}  // namespace firstk
