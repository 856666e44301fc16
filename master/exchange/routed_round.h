#pragma once

#include "master/exchange/broadcast.h"

namespace firstk {

/// Opens the mesh, and waits until it has reached that stage, or has been open for `patience`.
void await_mesh(const Session::Locked& master, Time now, bool (PeerMesh::*has_reached)() const,
                Seconds patience);

/// One round with the exchanges around it. Where that pays, the operand is first broadcast among
/// the workers, and they sum the results afterwards. Otherwise the master sends and receives all.
///
/// Its calls wait, and throw RunError when nothing has progressed for the timeout.
class RoutedRound {
 public:
  /// It ends `hold` once the operand has left, and uses it likewise in each later try.
  RoutedRound(Session& session, DataId data, std::optional<DataDistributor::Hold>& hold);

  void run(RoundRequest request);
  /// For a request whose results `decoder` sums. Returns nothing where a worker that held part of
  /// the sum has failed. Then call it again, with a fresh decoder and schedule. The fifth try never
  /// fails, since the results then go to the master.
  std::optional<Block> try_sum(RoundRequest request, const SumDecoder& decoder);

 private:
  /// Fills in the request's routing. `sum_bytes` is 0 where the results are no sum.
  Route choose_route(RoundRequest& request, double sum_bytes);
  void await_links(double bytes);
  [[nodiscard]] std::set<WorkerId> sidelined() const;
  [[nodiscard]] std::set<WorkerId> choose_reserve(const std::set<WorkerId>& excluded,
                                                  bool needs_every_panel) const;
  RoundDriver::Outcome compute(RoundRequest request);

  Session& session_;
  Session::Locked master_;
  DataId data_;
  std::optional<DataDistributor::Hold>& hold_;
  Time start_;
  std::uint64_t attempt_ = 0;
  std::optional<Broadcast> broadcast_;
  /// Those that were sidelined during the broadcast. They stay so for this round, even if they
  /// wake, since the operand would reach them a whole vector's time late.
  std::set<WorkerId> missed_;
  std::vector<UnitId> kept_;
};

}  // namespace firstk
