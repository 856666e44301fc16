#include "worker/transfer/slab_sums.h"

#include <algorithm>

#include "lib/wire/wire_error.h"

namespace firstk {

void SlabSums::keep(Result& result) {
  // A steered worker may have a result for every chunk, and each may be a large Hessian.
  constexpr std::size_t always_kept = 6;
  constexpr std::size_t most_bytes = std::size_t{64} << 20U;
  if (kept_.size() >= always_kept && (kept_.size() + 1) * result.block.bytes() > most_bytes) return;
  kept_[{result.unit, 1 + result.folded.size()}] = result;
  result.block = {};
  result.is_kept = true;
}

std::vector<Result> SlabSums::kept() const {
  std::vector<Result> names;
  names.reserve(kept_.size());
  for (const auto& [key, result] : kept_) names.push_back({result.unit, {}, result.folded, true});
  return names;
}

void SlabSums::begin_round(std::optional<RoundId> round) {
  if (std::exchange(round_, round) != round) kept_.clear();
  if (!order_) return;
  withdraw();
  order_.reset();
  addends_ = {};
  own_slabs_.clear();
}

void SlabSums::follow(SumOrder order) {
  if (!begin(order.number, order.cut)) return;
  if (order.owners.empty() || cut_.slabs % order.owners.size() != 0)
    throw WireError("the master ordered a sum that cannot be shared out");
  TreeSum addends;
  for (const Addend& addend : order.addends) {
    const auto found = kept_.find({addend.unit, addend.span});
    if (found == kept_.end() ||
        !TreeSum::is_vector(found->second.block, cut_.numbers(), cut_.element) ||
        (addend.weight != 1 && cut_.element != Element::float64))
      throw WireError("the master asked for a result that was not kept");
    addends.add(addend.first, {addend.span, found->second.block}, addend.weight);
  }
  if (order.is_early) {
    for (std::size_t row = 0; row < cut_.slabs / order.owners.size(); ++row)
      send_row(row, order, addends);
    ++early_orders_;
    return;
  }
  addends_ = std::move(addends);
  order_ = std::move(order);
  for (const auto& [index, slab] : own_slabs_) send_total_if_whole(index);
  send_rows();
}

void SlabSums::add(WorkerId from, const SumSlab& slab) {
  if (!begin(slab.number, slab.cut)) return;
  take(from, slab);
  if (order_) send_rows();
}

ExchangeStatus SlabSums::status() const {
  ExchangeStatus status{number_};
  if (!order_) return status;
  const std::size_t rows = cut_.slabs / order_->owners.size();
  for (const WorkerId sender : order_->senders) {
    const auto is_in = [&](const auto& own) { return own.second.senders.contains(sender); };
    if (std::cmp_less(std::ranges::count_if(own_slabs_, is_in), rows))
      status.lacking.push_back(sender);
  }
  return status;
}

void SlabSums::on_parcel(WorkerId from, Parcel::Content content, Time /*now*/) {
  if (const auto* slab = std::get_if<SumSlab>(&content)) add(from, *slab);
}

bool SlabSums::begin(std::uint64_t number, Cut cut) {
  if (number < number_) return false;
  if (!cut.is_sane() || (number == number_ && cut != cut_))
    throw WireError("a sum is cut in an impossible way");
  if (number == number_) return true;
  withdraw();
  number_ = number;
  cut_ = cut;
  order_.reset();
  addends_ = {};
  own_slabs_.clear();
  early_orders_ = rows_sent_ = rows_heard_ = 0;
  return true;
}

void SlabSums::take(WorkerId from, const SumSlab& slab) {
  if (slab.index >= cut_.slabs || (slab.parts.empty() && slab.early_ones == 0))
    throw WireError("a slab of a sum is damaged");
  OwnSlab& own = own_slabs_[slab.index];
  if (own.senders.contains(from)) return;
  for (const Subtotal& part : slab.parts) {
    const Bytes values = part.words.whole();
    if (values.size() != cut_.size(slab.index) || !TreeSum::is_subtree(part.first, part.span))
      throw WireError("a slab of a sum is damaged");
    own.sum.add(
        part.first,
        {part.span, dense_block(cut_.element, 1, values.size() / size_of(cut_.element), values)});
    if (from != peers_.self() && from != any_worker) own.peer_bytes += part.words.bytes();
  }
  if (slab.is_early) ++own.early_ones[from];
  // Where a broken link has lost an early one, the sum stalls and the round starts again.
  if (slab.is_early || own.early_ones[from] != slab.early_ones) return;
  own.senders.insert(from);
  if (order_) send_total_if_whole(slab.index);
}

void SlabSums::send_total_if_whole(std::size_t index) {
  OwnSlab& own = own_slabs_.at(index);
  if (own.senders.size() != order_->senders.size()) return;
  if (own.sum.nodes().empty()) throw WireError("a slab of a sum is damaged");
  const Subtotal total{0, 1, cut_.words_of(std::exchange(own.sum, {}).total().values)};
  master_.send(SumSlab{number_, cut_, index, {total}, own.peer_bytes}, round_topic);
}

// An owner that sent all rows at once would have its totals wait behind them in the kernel. So it
// keeps in step with the other senders. It follows the quicker half, so no few can hold it up.
void SlabSums::send_rows() {
  const std::vector<WorkerId>& owners = order_->owners;
  const std::size_t rows =
      addends_.nodes().empty() && early_orders_ == 0 ? 0 : cut_.slabs / owners.size();
  const std::size_t place = place_among(owners);
  const auto is_heard = [&](std::size_t row) {
    const auto own = own_slabs_.find((row * owners.size()) + place);
    return place == owners.size() ||
           (own != own_slabs_.end() && 2 * own->second.senders.size() >= order_->senders.size());
  };
  for (; rows_sent_ < rows; ++rows_sent_) {
    while (rows_heard_ < rows && is_heard(rows_heard_)) ++rows_heard_;
    if (rows_sent_ >= rows_heard_ + order_->window) return;
    send_row(rows_sent_, *order_, addends_);
  }
}

void SlabSums::send_row(std::size_t row, const SumOrder& order, const TreeSum& addends) {
  const std::vector<WorkerId>& owners = order.owners;
  const std::size_t place = place_among(owners);
  for (std::size_t step = 1; step <= owners.size(); ++step) {
    const std::size_t column = (place + step) % owners.size();
    SumSlab slab = slab_of(addends.nodes(), number_, cut_, (row * owners.size()) + column);
    slab.is_early = order.is_early;
    slab.early_ones = early_orders_;
    column == place ? take(peers_.self(), slab) : send(owners[column], std::move(slab));
  }
}

std::size_t SlabSums::place_among(const std::vector<WorkerId>& owners) const {
  return static_cast<std::size_t>(std::ranges::find(owners, peers_.self()) - owners.begin());
}

}  // namespace firstk
