#include "master/data/resident_data.h"

#include <algorithm>

namespace firstk {
namespace {

double placed_bytes(const DataRequest& request) {
  double entries = 0;
  for (const Unit& unit : request.placement.units)
    entries += unit.retired ? 0 : static_cast<double>(unit.entries);
  return entries * request.bytes_per_entry;
}

double redundant_bytes(const DataRequest& request) {
  PieceLedger ledger(request);
  ledger.grow();
  return placed_bytes(request) - ledger.plain_bytes();
}

}  // namespace

bool sends_once(Session& session, double redundant_bytes) {
  constexpr double bytes_worth_links = 1 << 20U;
  session.await_workers();
  return session.settings().magnification.data * redundant_bytes >= bytes_worth_links &&
         session.lock()->router().has_peers();
}

ResidentData::ResidentData(Session& session, DataRequest request) : session_(session) {
  session.await_workers();
  const bool has_peers = session.lock()->router().has_peers();
  request.crosses_links = has_peers;
  request.is_sent_once = has_peers && request.content_of && !request.make_load &&
                         sends_once(session, redundant_bytes(request));
  const Session::Locked master = session.lock();
  request.magnification = session.settings().magnification.data;
  request.may_add_copies = request.may_add_copies && session.settings().adds_copies;
  request.heals_from_peers = request.heals_from_peers || has_peers || request.make_load;
  if (!request.heals_from_peers) request.content_of = nullptr;
  // Later on, the orders to link up would wait behind the panels.
  if (request.is_sent_once) await_mesh(master, session.now(), &PeerMesh::has_ordered, never);
  master->recorder().job().placed_bytes = placed_bytes(request);
  master.timer().watch(request);
  id_ = master->distributor().place(std::move(request), session.now());
  // A round may follow at once. Its broadcast would then wait behind any panels that had left.
  if (has_peers) hold_.emplace(master->distributor());
}

ResidentData::~ResidentData() {
  const Session::Locked master = session_.lock();
  hold_.reset();
  master->rounds().forget(id_);
  master->distributor().drop(id_);
}

void ResidentData::await_placement() {
  const Session::Locked master = session_.lock();
  hold_.reset();
  const Shipping& placed = master->distributor().data(id_).shipping();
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
  const Time deadline = session_.now() + (0.4 * (session_.now() - start));
  if (placed.is_fetching())
    master.await({[&] { return placed.is_fetching() ? deadline : -never; }, fraction, waits_for});
}

RoutedRound ResidentData::next_round() { return {session_, id_, hold_}; }

}  // namespace firstk
