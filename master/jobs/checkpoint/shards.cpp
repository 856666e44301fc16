#include "master/jobs/checkpoint/shards.h"

#include <algorithm>

#include "master/jobs/checkpoint/checkpoint.h"

namespace firstk {

void send_shards(Session& session, const Bytes& checkpoint) {
  const Session::Locked master = session.lock();
  const Settings& settings = session.settings();
  Membership& members = master->members();
  const std::size_t present = members.count(Membership::Presence::present);
  if (present == 0) return;
  // A master that resumes waits for no more than N − S workers, however many there are now.
  const std::size_t may_be_lost =
      settings.tolerate + (present - std::min(present, settings.workers));
  WorkerId worker = 0;
  for (const Shard& shard : shards_of(checkpoint, present, may_be_lost)) {
    while (!members.present(worker)) ++worker;
    members.withdraw(worker, checkpoint_topic);
    members.send(worker++, shard, checkpoint_topic);
  }
}

void await_shards_sent(Session& session) noexcept try {
  constexpr Seconds patience = 2;
  const Session::Locked master = session.lock();
  const Time deadline = session.now() + patience;
  while (master->members().has_unsent() && session.now() < deadline) master.step(deadline);
} catch (const std::exception&) {
  return;
}

std::vector<Shard> shards_on_workers(Session& session) {
  session.await_workers(std::min(10.0, session.settings().timeout / 2));
  const Session::Locked master = session.lock();
  const std::set<WorkerId>& due = master->distributor().inventories_due();
  const auto waits_for = [&](WorkerId id) {
    return due.contains(id) && master->members().present(id);
  };
  master.await({[&] { return std::ranges::any_of(due, waits_for) ? never : -never; },
                [] { return 1.0; }, waits_for});
  return master->distributor().shards();
}

}  // namespace firstk
