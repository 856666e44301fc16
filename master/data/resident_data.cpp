#include "master/data/resident_data.h"

#include <algorithm>

namespace firstk {

ResidentData::ResidentData(Session& session, DataRequest request) : session_(session) {
  session.await_workers();
  double entries = 0;
  for (const Unit& unit : request.placement.units) entries += static_cast<double>(unit.entries);
  const Session::Locked master = session.lock();
  master->recorder().job().placed_bytes = entries * request.bytes_per_entry;
  master.timer().watch(request);
  id_ = master->distributor().place(std::move(request), session.now());
}

ResidentData::~ResidentData() {
  const Session::Locked master = session_.lock();
  master->rounds().forget(id_);
  master->distributor().drop(id_);
}

void ResidentData::await_placement() {
  const Session::Locked master = session_.lock();
  const PlacedData& placed = master->distributor().data(id_);
  const Membership& members = master->members();
  const auto waits_for = [&](WorkerId id) { return members.present(id) && !placed.complete(id); };
  const Time start = session_.now();
  Time enough = never;
  const auto reached = [&] {
    std::size_t behind = 0;
    for (WorkerId id = 0; id < members.size(); ++id) behind += waits_for(id) ? 1 : 0;
    if (behind == members.count(Membership::Presence::present)) return never;
    if (behind == 0) return -never;
    if (behind <= session_.settings().tolerate) {
      enough = std::min(enough, session_.now() + std::max(0.05, (session_.now() - start) / 2));
    }
    return enough;
  };
  session_.set_stage("distributing", 0, 1);
  master.await({reached, [&] { return placed.fraction_stored(); }, waits_for});
}

void ResidentData::run_round(RoundRequest request) {
  const Session::Locked master = session_.lock();
  const std::unique_ptr<Decoder> timed_decoder = master.timer().watch(request);
  const Round& round = master->rounds().start(id_, std::move(request), session_.now());
  try {
    master.await({[&] { return round.decoded() ? -never : never; },
                  [&] { return round.fraction_decoded(); },
                  [&](WorkerId worker) { return !round.state().backlog(worker).empty(); }});
  } catch (...) {
    master->rounds().end(session_.now());
    throw;
  }
  master->rounds().end(session_.now());
}

}  // namespace firstk
