#include "worker/transfer/panel_transfers.h"

namespace firstk {

void PanelTransfers::fetch(const Fetch& order) {
  awaited_.emplace(order.data, order.unit);
  peers_.introduce(order.holder);
  send(order.holder.id, order);
}

void PanelTransfers::cancel(DataId data, std::optional<UnitId> unit) {
  std::erase_if(awaited_, [&](const auto& each) {
    return each == std::pair(data, unit.value_or(each.second));
  });
}

void PanelTransfers::on_parcel(WorkerId from, Parcel::Content content, Time now) {
  if (auto* panel = std::get_if<Panel>(&content)) {
    if (awaited_.erase({panel->data, panel->unit}) == 0) return;
    master_.send(Fetched{panel->data, panel->unit});
    return store_.add(std::move(*panel), now);
  }
  const auto* order = std::get_if<Fetch>(&content);
  const auto held = order != nullptr ? store_.find(order->data, order->copy) : nullptr;
  if (!held) return;
  Panel copy = held->pieces[0];
  // The receiver would take a fresh checksum of a damaged panel, and so hide the damage.
  if (checksum_of(copy) != held->checksums[0]) return;
  copy.unit = order->unit;
  copy.lasting = order->lasting;
  peers_.introduce(order->receiver);
  send(from, std::move(copy));
}

}  // namespace firstk
