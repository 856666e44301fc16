#include "worker/transfer/operand_relay.h"

#include <algorithm>

#include "lib/wire/frame.h"
#include "lib/wire/packing.h"

namespace firstk {

void OperandRelay::follow(PassOn order) {
  if (!begin(order.number)) return;
  // Each owner starts with its own neighbour, so that no receiver is the first of all.
  receivers_ = std::move(order.receivers);
  std::ranges::rotate(receivers_, std::ranges::find(receivers_, peers_.self()));
  std::erase(receivers_, peers_.self());
}

void OperandRelay::pass_on(const OperandSlab& slab) {
  if (!begin(slab.number)) return;
  master_.send(SlabTaken{number_});
  for (const WorkerId receiver : receivers_) send(receiver, slab);
  take(slab);
}

ExchangeStatus OperandRelay::status() const {
  ExchangeStatus status{number_, !has_slab_.empty() && slabs_left_ == 0};
  for (std::size_t index = 0; index < has_slab_.size(); ++index) {
    if (!has_slab_[index]) status.lacking.push_back(index);
  }
  return status;
}

Block OperandRelay::operand(std::uint64_t number) const {
  if (number != number_ || has_slab_.empty() || slabs_left_ > 0)
    throw WireError("the master named an operand that has not arrived");
  return wire::read_whole<Block>(operand_.bytes());
}

void OperandRelay::on_parcel(WorkerId /*from*/, Parcel::Content content, Time /*now*/) {
  const auto* slab = std::get_if<OperandSlab>(&content);
  if (slab != nullptr && begin(slab->number)) take(*slab);
}

bool OperandRelay::begin(std::uint64_t number) {
  if (number > number_) {
    forget();
    number_ = number;
    is_forgotten_ = false;
  }
  return number == number_ && !is_forgotten_;
}

void OperandRelay::forget() {
  if (std::exchange(is_forgotten_, true)) return;
  withdraw();
  receivers_.clear();
  has_slab_.clear();
  operand_ = {};
}

void OperandRelay::take(const OperandSlab& slab) {
  if (has_slab_.empty() && slab.cut.is_sane()) {
    cut_ = slab.cut;
    operand_ = Buffer(cut_.offset(cut_.slabs));
    has_slab_.resize(cut_.slabs);
    slabs_left_ = cut_.slabs;
  }
  const Bytes bytes = slab.words.whole();
  if (slab.cut != cut_ || slab.index >= has_slab_.size() || bytes.size() != cut_.size(slab.index) ||
      crc32c(bytes.view()) != slab.checksum) {
    throw WireError("a slab of the operand is damaged");
  }
  if (has_slab_[slab.index]) return;
  has_slab_[slab.index] = true;
  std::ranges::copy(bytes.view(), operand_.data() + cut_.offset(slab.index));
  if (--slabs_left_ == 0) master_.send(ExchangeStatus{number_, true});
}

}  // namespace firstk
