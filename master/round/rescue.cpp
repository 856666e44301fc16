#include "master/round/rescue.h"

#include <algorithm>
#include <optional>
#include <tuple>

namespace firstk {
namespace {

std::vector<bool> queued_symbols(const Board& board, std::size_t stripe) {
  const Placement& placement = board.placement();
  std::vector<bool> symbols(placement.stripes[stripe].symbols);
  for (const UnitId unit : placement.stripes[stripe].units) {
    const std::size_t symbol = placement.units[unit].symbol;
    if (board.queued(unit) && board.wanted(stripe, symbol)) symbols[symbol] = true;
  }
  return symbols;
}

std::optional<UnitId> soonest_held(const Board& board, std::size_t stripe,
                                   const std::vector<bool>& covered, Time now) {
  std::optional<UnitId> best;
  std::pair<bool, Time> soonest(true, never);
  for (const UnitId unit : board.placement().stripes[stripe].units) {
    const Unit& held = board.placement().units[unit];
    if (!board.obtainable(unit) || covered[held.symbol]) continue;
    const std::pair finish(held.incoming, board.finish_if_given(held.worker, unit, now));
    if (finish < soonest) std::tie(best, soonest) = std::pair(unit, finish);
  }
  return best;
}

// One exists while the stripe lacks more than is covered, because all plain symbols suffice.
UnitId missing_plain(const Board& board, std::size_t stripe, const std::vector<bool>& covered) {
  const std::vector<UnitId>& units = board.placement().stripes[stripe].units;
  return *std::find_if(units.begin(), units.end(), [&](UnitId unit) {
    const Unit& held = board.placement().units[unit];
    return board.placement().is_plain(held) && board.wanted(stripe, held.symbol) &&
           !covered[held.symbol];
  });
}

// Workers that have shown to be awake come first.
std::optional<WorkerId> soonest_worker(const Board& board, UnitId unit, Time now) {
  std::optional<WorkerId> best;
  std::pair<bool, Time> best_rank;
  for (WorkerId worker = 0; worker < board.placement().workers(); ++worker) {
    if (!board.present(worker)) continue;
    const std::pair rank(!board.backlog(worker).awake(), board.finish_if_given(worker, unit, now));
    if (!best || rank < best_rank) std::tie(best, best_rank) = std::pair(worker, rank);
  }
  return best;
}

}  // namespace

std::size_t cover_with_held(Board& board, std::size_t stripe, bool or_incoming, Time now) {
  if (board.lacking(stripe) == 0) return 0;
  std::vector<bool> covered = queued_symbols(board, stripe);
  auto supply = static_cast<std::size_t>(std::count(covered.begin(), covered.end(), true));
  for (; supply < board.lacking(stripe); ++supply) {
    const std::optional<UnitId> unit = soonest_held(board, stripe, covered, now);
    if (!unit || !(or_incoming || board.available(*unit))) return board.lacking(stripe) - supply;
    board.assign(*unit, now);
    covered[board.placement().units[*unit].symbol] = true;
  }
  return 0;
}

void cover(Board& board, std::size_t stripe, Time now) {
  for (std::size_t left = cover_with_held(board, stripe, true, now); left > 0; --left) {
    const UnitId unit = missing_plain(board, stripe, queued_symbols(board, stripe));
    const std::optional<WorkerId> worker = soonest_worker(board, unit, now);
    if (!worker) return;
    board.assign_copy(unit, *worker, now);
  }
}

void ask_for_plain_panel(Board& board, std::size_t stripe, Time now) {
  const std::vector<bool> none(board.placement().stripes[stripe].symbols);
  const UnitId unit = missing_plain(board, stripe, none);
  for (WorkerId worker = 0; worker < board.placement().workers(); ++worker) {
    // The first idle worker is likely to be the one that got this panel in an earlier round.
    if (board.present(worker) && board.backlog(worker).awake() && board.backlog(worker).empty()) {
      return board.assign_copy(unit, worker, now);
    }
  }
}

}  // namespace firstk
