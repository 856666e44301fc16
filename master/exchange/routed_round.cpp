#include "master/exchange/routed_round.h"

#include <algorithm>

#include "lib/base/at_exit.h"
#include "master/exchange/round_watch.h"
#include "master/exchange/summation.h"

namespace firstk {
namespace {

constexpr std::uint64_t most_sums_by_workers = 4;

/// Whether the workers that `can_work` hold enough of every stripe.
bool suffice(const Placement& placement, bool needs_every_panel,
             const std::function<bool(WorkerId)>& can_work) {
  return std::ranges::all_of(placement.stripes, [&](const Stripe& stripe) {
    std::set<std::size_t> symbols;
    for (const UnitId id : stripe.units) {
      const Unit& unit = placement.units[id];
      if (!unit.retired && can_work(unit.worker)) symbols.insert(unit.symbol);
    }
    return symbols.size() >= (needs_every_panel
                                  ? stripe.panels.size()
                                  : std::max(stripe.threshold(), stripe.surely_enough));
  });
}

}  // namespace

void await_mesh(const Session::Locked& master, Time now, bool (PeerMesh::*has_reached)() const,
                Seconds patience) {
  PeerMesh& mesh = master->mesh();
  mesh.open(now);
  const auto reached = [&] { return (mesh.*has_reached)() ? -never : mesh.opened() + patience; };
  if (now < reached()) master.await({reached, [] { return 0.0; }, [](WorkerId) { return false; }});
}

RoutedRound::RoutedRound(Session& session, DataId data, std::optional<DataDistributor::Hold>& hold)
    : session_(session), master_(session), data_(data), hold_(hold), start_(session.now()) {
  // Until a broadcast has measured the links, the placement is the best guide to their speed.
  const Shipping& placed = master_->distributor().data(data).shipping();
  if (!placed.in_use() && placed.seconds_per_byte() != never)
    master_->router().note_speed(placed.seconds_per_byte() / session.settings().magnification.data);
}

void RoutedRound::run(RoundRequest request) {
  choose_route(request, 0);
  compute(std::move(request));
  master_->rounds().record(start_, session_.now());
}

std::optional<Block> RoutedRound::try_sum(RoundRequest request, const SumDecoder& decoder) {
  const double scale = session_.settings().magnification.result;
  const double bytes = scale * static_cast<double>(decoder.bytes());
  Route route = choose_route(request, attempt_ < most_sums_by_workers ? bytes : 0);
  std::optional<EarlyAddends> early;
  request.routing.sends_early = decoder.has_fixed_leaves() && !request.routing.keepers.empty();
  if (request.routing.sends_early) {
    early.emplace(*master_, route.owners, decoder, scale);
    request.routing.kept = kept_;
  }
  const Time begin = session_.now();
  const RoundDriver::Outcome outcome = compute(std::move(request));

  kept_ = outcome.kept;
  Time end = session_.now();
  if (attempt_++ == 0) master_->router().note_computing(end - begin);
  const Time adding = master_.timer().start();
  SumDecoder::Parts parts = decoder.parts();
  std::optional<Block> total;
  if (parts.kept.empty()) {
    total = parts.own.nodes().empty()
                ? dense_block(decoder.element(), 1, decoder.size(),
                              Bytes::adopt(std::vector<double>(decoder.bytes() / sizeof(double))))
                : parts.own.total();
  }
  master_.timer().stop(Payload::result, adding);

  if (!total) {
    // One that has not been heard lately may be frozen. The sum needs a sender in any case.
    std::erase_if(route.owners, [&](WorkerId owner) {
      return !outcome.awake_keepers.contains(owner) && !parts.kept.contains(owner);
    });
    const auto is_there = [&](const auto& kept) { return outcome.keepers.contains(kept.first); };
    if (route.owners.empty() || !std::ranges::all_of(parts.kept, is_there)) return std::nullopt;
    std::optional<SumPlan> plan = early ? early->resume(parts, route.owners) : std::nullopt;
    if (!plan) plan.emplace(*master_, std::move(route.owners), decoder, scale);
    Summation summation(*master_, std::move(parts), std::move(*plan), session_.now());
    master_.await(summation.goal());
    total = summation.total();
    end = session_.now();
  }
  if (total) master_->rounds().record(start_, end);
  return total;
}

Route RoutedRound::choose_route(RoundRequest& request, double sum_bytes) {
  Router& router = master_->router();
  const double scale = session_.settings().magnification.operand;
  const double operand_bytes = scale * static_cast<double>(request.operand.bytes());
  const bool broadcasts = attempt_ == 0 && router.pays_for(operand_bytes, session_.now());
  const auto sums = [&] { return router.pays_for(sum_bytes, session_.now()); };
  RoundRequest::Routing& routing = request.routing;
  routing.attempt = attempt_;
  // Nothing can be computed without the operand, so the panels wait for it.
  hold_.emplace(master_->distributor());
  const AtExit release([&] { hold_.reset(); });
  Route route;
  if (broadcasts || sums()) {
    await_links(std::max(operand_bytes, sum_bytes));
    std::set<WorkerId> excluded = request.excluded;
    excluded.insert(missed_.begin(), missed_.end());
    route = router.plan(excluded, session_.now());
    if (broadcasts && !route.members.empty()) {
      missed_ = router.sidelined(session_.now());
      master_.await(
          broadcast_.emplace(*master_, route, request.operand, scale, session_.now()).goal());
      const auto has_operand = [&](WorkerId worker) {
        return broadcast_->holders().contains(worker);
      };
      std::ranges::copy_if(route.members, std::inserter(missed_, missed_.end()),
                           std::bind_front(&Router::is_blamed, &router));
      std::erase_if(missed_, has_operand);
      std::ranges::copy_if(route.latecomers, std::back_inserter(route.members), has_operand);
    }
  }
  if (broadcast_) {
    routing.broadcast = broadcast_->number();
    routing.holders = broadcast_->holders();
  }
  if (broadcast_ || !route.members.empty())
    routing.reserve = choose_reserve(request.excluded, request.needs_every_panel);
  if (!sums()) return route;
  const std::set<WorkerId> out = sidelined();
  for (const WorkerId member : route.members) {
    if (master_->members().present(member) && !out.contains(member)) routing.keepers.insert(member);
  }
  if (!routing.keepers.empty()) routing.cost_of_help = router.time_for(sum_bytes);
  return route;
}

// A link that a firewall drops takes seconds to fail. So the wait is no longer than the master
// alone would need at 400 Mbit/s, and links that come later serve later rounds.
void RoutedRound::await_links(double bytes) {
  const Seconds per_worker = std::max(master_->router().time_for(bytes) / 2, bytes / 5e7);
  await_mesh(master_, session_.now(), &PeerMesh::is_settled,
             std::min(1.5, per_worker * static_cast<double>(master_->members().size())));
}

std::set<WorkerId> RoutedRound::sidelined() const {
  std::set<WorkerId> workers = master_->router().sidelined(session_.now());
  workers.insert(missed_.begin(), missed_.end());
  return workers;
}

// A sidelined worker whose data nobody else holds stays in the round, and the master serves it.
std::set<WorkerId> RoutedRound::choose_reserve(const std::set<WorkerId>& excluded,
                                               bool needs_every_panel) const {
  const Placement& placement = master_->distributor().data(data_).placement();
  std::set<WorkerId> reserve;
  const auto can_work = [&](WorkerId worker) {
    return master_->members().present(worker) && !excluded.contains(worker) &&
           !reserve.contains(worker);
  };
  for (const WorkerId worker : sidelined()) {
    if (!can_work(worker)) continue;
    reserve.insert(worker);
    if (!suffice(placement, needs_every_panel, can_work)) reserve.erase(worker);
  }
  return reserve;
}

RoundDriver::Outcome RoutedRound::compute(RoundRequest request) {
  const std::unique_ptr<Decoder> timed_decoder = master_.timer().watch(request);
  std::optional<RoundWatch> watch;
  // A later try computes little, while its early addends fill the links.
  if (request.routing.sends_early && attempt_ == 0) {
    const auto reserve = [this, needs_every_panel = request.needs_every_panel] {
      return choose_reserve(master_->rounds().state()->absent(), needs_every_panel);
    };
    watch.emplace(*master_, request.routing, reserve, session_.now());
  }
  const Round& round = master_->rounds().start(data_, std::move(request), session_.now());
  try {
    master_.await({[&] { return round.decoded() ? -never : never; },
                   [&] { return round.fraction_decoded(); },
                   [&](WorkerId worker) { return !round.state().backlog(worker).empty(); }});
  } catch (...) {
    master_->rounds().end(session_.now());
    throw;
  }
  return master_->rounds().end(session_.now());
}

}  // namespace firstk
