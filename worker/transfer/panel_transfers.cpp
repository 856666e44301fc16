#include "worker/transfer/panel_transfers.h"

#include "codes/rows/parity.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"
#include "lib/wire/wire_error.h"

namespace firstk {

void PanelTransfers::fetch(Fetch order, Time now) {
  if (order.origins.empty() || std::max(order.rows, order.cols) > max_dimension ||
      order.rows * order.cols > physical_memory() / sizeof(double))
    throw WireError("the master ordered a panel that cannot be made");
  // The master has given up on any earlier order for it.
  cancel(order.header, now);
  if (order.rows == 0) return ask({std::move(order)}, now);
  queued_parity_.push_back(std::move(order));
  start_parity(now);
}

void PanelTransfers::cancel(const Panel& piece, Time now) {
  cancel_if(
      [&](const Panel& header) {
        return header.data == piece.data && header.unit == piece.unit &&
               header.piece == piece.piece;
      },
      now);
}

void PanelTransfers::cancel(const Drop& drop, Time now) {
  cancel_if(
      [&](const Panel& header) {
        return header.data == drop.data &&
               (drop.units.empty() || std::ranges::count(drop.units, header.unit) > 0);
      },
      now);
}

void PanelTransfers::cancel_if(const std::function<bool(const Panel&)>& matches, Time now) {
  std::erase_if(queued_parity_, [&](const Fetch& order) { return matches(order.header); });
  std::erase_if(awaited_, [&](const auto& entry) {
    if (!matches(entry.second.order.header)) return false;
    entries_in_sums_ -= entry.second.sum.size();
    return true;
  });
  start_parity(now);
}

void PanelTransfers::on_parcel(WorkerId from, Parcel::Content content, Time now) {
  if (const auto* request = std::get_if<PieceRequest>(&content)) {
    const Panel* piece = store_.find_intact(request->data, request->unit, request->piece);
    if (piece == nullptr) return;
    peers_.introduce(request->receiver);
    send(from, PieceCopy{request->ticket, *piece});
  } else if (auto* copy = std::get_if<PieceCopy>(&content)) {
    auto entry = awaited_.extract(copy->ticket);
    if (!entry) return;
    entries_in_sums_ -= entry.mapped().sum.size();
    if (!take(entry.mapped(), std::move(copy->piece), now)) ask(std::move(entry.mapped()), now);
    start_parity(now);
  }
}

void PanelTransfers::start_parity(Time now) {
  constexpr std::size_t enough_entries = std::size_t{1} << 20U;
  while (!queued_parity_.empty() && entries_in_sums_ < enough_entries) {
    Transfer transfer{std::move(queued_parity_.front())};
    queued_parity_.pop_front();
    transfer.sum.resize(transfer.order.rows * transfer.order.cols);
    ask(std::move(transfer), now);
  }
}

void PanelTransfers::ask(Transfer transfer, Time now) {
  const Fetch& order = transfer.order;
  while (order.origins[transfer.next].holder.id == peers_.self()) {
    const Origin& own = order.origins[transfer.next];
    const Panel* piece = store_.find_intact(order.header.data, own.unit, own.piece);
    if (piece == nullptr || take(transfer, *piece, now)) return;
  }
  const Origin& origin = order.origins[transfer.next];
  peers_.introduce(origin.holder);
  send(origin.holder.id,
       PieceRequest{++last_ticket_, order.header.data, origin.unit, origin.piece, order.receiver});
  entries_in_sums_ += transfer.sum.size();
  awaited_.emplace(last_ticket_, std::move(transfer));
}

bool PanelTransfers::take(Transfer& transfer, Panel piece, Time now) {
  Fetch& order = transfer.order;
  Panel& made = order.header;
  const Block& rows = piece.block;
  if (order.rows == 0) {
    if (made.chunk.has_value() != piece.chunk.has_value())
      throw WireError("a peer sent another piece than it was asked for");
    made.block = rows;
    if (made.chunk && piece.chunk) made.chunk->take_arrays(*piece.chunk);
  } else {
    if (rows.sparse || rows.rows > order.rows || rows.cols != order.cols ||
        rows.element == Element::gf256)
      throw WireError("a peer sent a panel that does not fit its stripe");
    std::vector<double> norms(rows.rows);
    row_norms(rows, norms);
    add_to_parity(rows, norms, order.origins[transfer.next].weight, transfer.sum);
    if (++transfer.next < order.origins.size()) return false;
    made.block =
        to_element(dense_block(order.rows, order.cols, std::move(transfer.sum)), rows.element);
  }
  master_.send(Fetched{made.data, made.unit, made.piece});
  store_.add(std::move(made), now);
  return true;
}

}  // namespace firstk
