#include "master/data/resident_data.h"

#include <algorithm>

namespace firstk {

ResidentData::ResidentData(Session& session, DataRequest request) : session_(session) {
  session.await_workers();
  double entries = 0;
  double in_copies = 0;
  for (const Unit& unit : request.placement.units) {
    entries += static_cast<double>(unit.entries);
    if (request.placement.is_spare_copy(unit)) in_copies += static_cast<double>(unit.entries);
  }
  const Session::Locked master = session.lock();
  constexpr double bytes_worth_links = 1 << 20U;
  const double scale = session.settings().magnification.data;
  request.fetches_copies = scale * in_copies * request.bytes_per_entry >= bytes_worth_links &&
                           master->router().has_peers();
  request.may_add_copies = request.may_add_copies && session.settings().adds_copies;
  request.may_fetch = request.may_fetch || (request.may_add_copies && master->router().has_peers());
  if (request.fetches_copies) {
    // Later on, the orders to link up would wait behind the panels.
    master->mesh().open(session.now());
    master.await({[&] { return master->mesh().has_ordered() ? -never : never; }, [] { return 0.0; },
                  [](WorkerId) { return false; }});
  }
  master->recorder().job().placed_bytes = entries * request.bytes_per_entry;
  master.timer().watch(request);
  id_ = master->distributor().place(std::move(request), session.now());
  // A round may follow at once. Its broadcast would then wait behind any panels that had left.
  master->distributor().hold(master->router().has_peers());
}

ResidentData::~ResidentData() {
  const Session::Locked master = session_.lock();
  master->distributor().hold(false);
  master->rounds().forget(id_);
  master->distributor().drop(id_);
}

void ResidentData::await_placement() {
  const Session::Locked master = session_.lock();
  master->distributor().hold(false);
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
  const auto fraction = [&] { return placed.fraction_stored(); };
  master.await({reached, fraction, waits_for});
  // The last copies are still on their way between workers, and would slow the first rounds.
  const Time deadline = session_.now() + std::max(0.05, 0.4 * (session_.now() - start));
  if (placed.is_fetching())
    master.await({[&] { return placed.is_fetching() ? deadline : -never; }, fraction, waits_for});
}

RoutedRound ResidentData::next_round() { return {session_, id_}; }

}  // namespace firstk
