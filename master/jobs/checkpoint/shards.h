#pragma once

#include "master/session.h"

namespace firstk {

// A checkpoint is also kept on the workers, in shards of an erasure code.

/// Sends one shard to each worker that is present.
void send_shards(Session& session, const Bytes& checkpoint);

/// Gives the shards a moment to leave. If they do not, the workers keep the checkpoint before.
void await_shards_sent(Session& session) noexcept;

/// The shards of earlier checkpoints that the workers have brought. A job may have shrunk, so this
/// waits longer for workers than a placement does, but then goes on with any.
std::vector<Shard> shards_on_workers(Session& session);

}  // namespace firstk
